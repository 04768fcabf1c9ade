#!/usr/bin/python3
"""Usage: web_browser.py STEPS FOLDER

A person at the page that $LINK opens, in Debian's Chromium, on the private cluster in $CLUSTER.
Every look at the page waits for it. FOLDER takes uploads and downloads.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import time

from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

PATIENCE = 60

# These keep Chromium off the network.
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server""".split()
FLAGS.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost")

NOT_YET = (AssertionError, OSError, exceptions.NoSuchElementException,
           exceptions.StaleElementReferenceException, exceptions.ElementNotInteractableException,
           exceptions.ElementClickInterceptedException, exceptions.NoAlertPresentException)


def eventually(attempt):
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return attempt()
        except NOT_YET:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


class Page:
    def __init__(self, link, folder):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.accept_insecure_certs = True
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        self.folder = folder
        self.downloads = os.path.join(folder, "downloads")
        options.add_experimental_option("prefs", {
            "download.default_directory": self.downloads,
            "profile.default_content_setting_values.automatic_downloads": 1})
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.resize(1280, 900)
        self.driver.get(link)

    def resize(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def scheme(self, name):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": name}]})

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        eventually(lambda: self.find(selector).click())

    def go(self, view):
        self.click(f'nav a[href="#{view}"]')

    def type(self, **fields):
        for name, value in fields.items():
            eventually(lambda: self.find("#" + name).send_keys(Keys.CONTROL, "a", Keys.NULL,
                                                               Keys.DELETE, value))

    def choose(self, name, value):
        eventually(lambda: Select(self.find("#" + name)).select_by_value(value))

    def source(self, name):
        self.click(f"#source-{name} input")

    def upload(self, field, name, content):
        path = os.path.join(self.folder, name)
        with open(path, "w") as file:
            file.write(content)
        eventually(lambda: self.find("#" + field).send_keys(path))

    def tab_to(self, name):
        for _ in range(60):
            if self.run("return document.activeElement.id") == name:
                return
            self.press(Keys.TAB)
        raise AssertionError(f"Tab never reaches #{name}")

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def confirm(self):
        eventually(lambda: self.driver.switch_to.alert.accept())

    def sees(self, selector, *parts):
        """Gives the visible text, once it has all the parts."""
        def attempt():
            text = self.find(selector).text
            assert all(part in text for part in parts), f"{selector} lacks {parts}: {text!r}"
            return text
        return eventually(attempt)

    def has_value(self, name, value):
        def attempt():
            found = self.find("#" + name).get_property("value")
            assert found == value, f"#{name} is {found!r}, not {value!r}"
        eventually(attempt)

    def judged(self, *parts):
        return self.sees('#verdict[aria-busy="false"]', *parts)

    def submit(self):
        """Gives the job's id."""
        self.judged("The rules accept")
        self.click("#submit")
        return self.job_id()

    def job_id(self):
        self.sees("#view", "Submitted. You can close")
        return self.driver.current_url.split("/")[-1]

    def downloaded(self, name):
        def attempt():
            with open(os.path.join(self.downloads, name), "rb") as file:
                content = file.read()
            assert content, f"{name} is still empty"
            return content
        return eventually(attempt)

    def faults(self):
        """Uncaught errors, and what the content security policy stopped."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["source"] != "network"]


def command(*words):
    return subprocess.run(words, check=True, text=True, stdout=subprocess.PIPE).stdout.strip()


def slurm_says(job, field, expected):
    def attempt():
        found = command("squeue", "--noheader", "--states=all", f"--jobs={job}", f"--Format={field}:0")
        assert found == expected, f"job {job} has {field} {found!r}, not {expected!r}"
    eventually(attempt)


def refusal_to_output(page):
    page.go("jobs")
    page.sees("#view", "You have no jobs yet.")
    page.click('#view a[href="#new"]')
    page.source("command")
    page.judged("Type the command to run.")
    page.sees("#gpus-hint", "14 free now.", "You hold 0 of your 2.")
    page.type(name="<img src=x>", gpus="3", command="echo \"<b>on $CUDA_VISIBLE_DEVICES\"\n"
              "until [ -e ~/go ]; do sleep 0.1; done; printf '1%%\\r\\033[1m99%%\\n'; sleep 600")
    page.sees("#preview", "#SBATCH --gpus=3")
    page.judged("The rules would refuse this job.")
    page.sees("#gpus-notes", "This job asks for 3 GPUs", "The limit is 2")
    page.click("#submit")
    eventually(lambda: page.find("#gpus[aria-invalid=true]:focus"))

    page.click("#gpus-notes #fix-0")
    page.has_value("gpus", "2")
    page.choose("gpu_memory", "24G")
    page.judged("The rules accept this job.", "steered to this GPU type: titanrtx")
    job = page.submit()
    page.sees("#output", "<b>on 0,1")
    assert "gpu:titanrtx:2" in command("scontrol", "--details", "show", "job", job)
    open(os.environ["USER_HOME"] + "/go", "w").close()
    assert page.sees("#output", "99%") == "<b>on 0,1\n99%"
    page.sees("#title", "<img src=x>")
    page.sees("#view", "Running", "use not measured")

    now = int(time.time())
    cards = [{"use": use, "memory": 6144, "size": 24576} for use in (90, 70, 0, 0)]
    sample = {"conduct_gpu_use": {"version": 1, "time": now, "until": now + 600, "cards": cards}}
    command("scontrol", "update", "NodeName=mixed1", "Extra=" + json.dumps(sample, separators=",:"))
    page.go("new")
    page.type(command="true", gpus="1")
    waiting = page.submit()
    page.go("jobs")
    page.sees("#view", "80% busy · 6G", "limit of 2 GPUs", "<img src=x>")

    page.click(f"#job-{job}")
    page.click("#cancel")
    page.confirm()
    page.sees("#view dl", "Cancelled")
    slurm_says(waiting, "State", "COMPLETED")


def nothing_lost(page):
    page.choose("program", "Greet")
    page.has_value("memory", "300M")
    page.sees("#program-hint", "Says hello.")
    page.type(name="twice", runs="2", memory="900G")
    page.click("#feature-intel")
    page.driver.refresh()
    page.judged("900G")
    page.type(memory="2G")
    page.judged("The rules accept")
    command("scontrol", "update", "PartitionName=lab", "RootOnly=YES")
    try:
        page.click("#submit")
        page.sees("#outcome", "Slurm did not take the job.", "sbatch: error")
    finally:
        command("scontrol", "update", "PartitionName=lab", "RootOnly=NO")
    for name, value in dict(program="Greet", name="twice", runs="2", memory="2G").items():
        page.has_value(name, value)

    page.type(memory="8")
    page.sees("#memory-notes", "Give a size with its unit")
    page.type(memory="1G")
    page.judged("The rules accept")
    script = page.sees("#preview", "--constraint=intel", "--mem=1G")
    page.click("#download")
    assert page.downloaded("twice.sbatch").decode().split() == script.split()
    page.click("#copy")
    page.sees("#outcome", "Copied.")

    webdriver.ActionChains(page.driver).double_click(page.find("#submit")).perform()
    job = page.job_id()
    page.sees("#view", "Completed × 2")
    page.choose("output-file", f"slurm-{job}_2.out")
    page.sees("#output", "hello from run 2")
    # Slurm keeps the request that it turned down, as a failed job.
    ids = command("squeue", "--noheader", "--states=PD,R,CG,CD", "--name=twice", "--format=%F")
    assert ids.split() == [job, job], ids


def uploads(page):
    page.source("upload")
    page.upload("upload", "my prog.sh", 'tr a-z A-Z <"$1" >loud.txt\necho done\n')
    page.has_value("interpreter", "bash")
    page.upload("inputs", "big.bin", "x" * (2 ** 20 + 1))
    page.sees("#inputs-list", "big.bin", "too large for the page")
    page.upload("inputs", "<i>in.txt", "quiet")
    page.sees("#inputs-list", "<i>in.txt", "Remove")
    page.upload("inputs", "<i>in.txt", "other")
    page.sees("#inputs-list", "already has a file of that name")
    page.type(arguments="<i>in.txt")
    first = page.submit()
    page.sees("#view", "Completed")
    page.click('[id="file-loud.txt"]')
    assert page.downloaded("loud.txt") == b"QUIET"
    page.click("#archive")
    archive = tarfile.open(fileobj=io.BytesIO(page.downloaded(f"job-{first}.tar.gz")))
    assert {"loud.txt", f"slurm-{first}.out"} <= set(archive.getnames())

    page.click("#reopen")
    page.has_value("arguments", "<i>in.txt")
    page.sees("#upload-list", "my prog.sh")
    page.click("#inputs-list button")
    eventually(lambda: page.find("#inputs-list:empty"))
    page.upload("inputs", "<i>in.txt", "again")
    page.sees("#inputs-list", "Remove")
    other_tab = page.run("return localStorage['conduct.draft.daemon']")
    second = page.submit()
    page.sees("#output", "done")

    page.run("localStorage['conduct.draft.daemon'] = arguments[0]; location.hash = 'new'", other_tab)
    page.driver.refresh()
    page.type(name="from-the-other-tab")
    third = page.submit()
    page.sees("#output", "done")
    assert third != second
    for job, expected in (first, "QUIET"), (second, "AGAIN"), (third, "AGAIN"):
        folder = command("squeue", "--noheader", "--states=all", f"--jobs={job}", "--format=%Z")
        assert command("cat", folder + "/loud.txt") == expected


def findings(page):
    page.source("command")
    page.type(command="CUDA_VISIBLE_DEVICES=0 jupyter lab", name="debug", gpus="1", time="1d", memory="")
    page.sees("#command-notes", "chooses GPUs by fixed index")
    assert not page.driver.find_elements(By.CSS_SELECTOR, "#command-notes button")
    for field, label, value in [("time", "Use --time=03:00:00", "03:00:00"),
                                ("memory", "Use --mem=4G", "4G"), ("gpus", "Run without GPUs", "0")]:
        page.judged("refuse")
        page.sees(f"#{field}-notes button", label)
        page.click(f"#{field}-notes button")
        page.has_value(field, value)

    page.type(command="true", name="", gpus="3")
    page.judged("refuse")
    page.click("#waive-0")
    page.sees("#reason-notes", "gives no reason")
    page.press('a "hard" #deadline')
    page.judged("The rules accept", "Your exception sets this rule aside")
    slurm_says(page.submit(), "Comment", 'exception=a "hard" #deadline')

    page.go("new")
    page.type(command="true")
    page.judged("The rules accept")
    page.run("for (const id of ['benchmark', 'submit']) document.getElementById(id).click()")
    page.sees("#outcome", "Read it, then submit again.")
    page.judged("This benchmark gets 1 whole node", "exclusive=yes")

    page.source("script")
    page.type(script="#!/bin/sh\n#SBATCH --no-such-option\n")
    page.judged("could not be checked", "no-such-option")
    page.type(script="#!/bin/sh\n#SBATCH --gpus=4 -t 5 --mem=1G\necho one")
    page.sees("#script-notes", "This job asks for 4 GPUs")
    page.find("#script").send_keys(" more")
    page.judged("refuse")
    page.click("#fix-0")
    page.has_value("script", "#!/bin/sh\n#SBATCH --gpus=2 -t 5 --mem=1G\necho one more")
    page.submit()
    page.sees("#output", "one more")


def other_views(page):
    page.go("cluster")
    page.sees("#view", "a100_80gb 80G", "5 of 8 free", "3 of 4 with an exception", "daemon (you)")
    page.go("rules")
    page.sees("#view", "runs for at most 03:00:00", "max_time = 03:00:00", '"exception=<reason>"')
    page.go("data")
    page.sees("#view", "street-photos", "<img src=x> of streets")
    page.type(search="--nothing")
    page.sees("#view", "It is not in the register.")
    page.type(search="Street Photos")
    page.sees("#view", "/work/photos")
    page.go("cluster")
    page.sees("#view", "<img src=x> deadline")
    assert not page.driver.find_elements(By.CSS_SELECTOR, "main img")


def unnamed_controls(page):
    roles = {"button", "checkbox", "combobox", "link", "radio", "searchbox", "textbox"}
    nodes = page.driver.execute_cdp_cmd("Accessibility.getFullAXTree", {})["nodes"]
    controls = [node for node in nodes if not node["ignored"] and node["role"]["value"] in roles]
    assert len(controls) > 5
    return [node for node in controls if not node["name"]["value"]]


def everybody(page):
    page.judged("Choose a program")
    page.tab_to("program")
    page.press(Keys.ARROW_DOWN)
    page.tab_to("gpus")
    page.press("3")
    page.judged("refuse")
    assert "asks for 3 GPUs" in page.find("#announcer[role=status]").get_property("textContent")
    assert "gpus-notes" in page.find("#gpus").get_attribute("aria-describedby")
    page.tab_to("fix-0")
    page.press(Keys.ENTER)
    page.judged("The rules accept")
    page.tab_to("submit")
    page.press(Keys.ENTER)
    job = page.job_id()
    page.sees("#output", "hello")
    page.find("#title:focus")

    colours = set()
    for scheme in "light", "dark":
        page.scheme(scheme)
        colours.add(page.find("body").value_of_css_property("background-color"))
    assert len(colours) == 2

    page.resize(320, 640)
    views = {"new": "#verdict .notice", "jobs": "#view table", f"jobs/{job}": "#view dl",
             "cluster": "#view table", "rules": "#view .tiles", "data": "#datasets > :not(.loading)"}
    for language, word in ("es", "Mis trabajos"), ("pt", "Meus jobs"), ("en", "My jobs"):
        page.choose("language", language)
        page.sees(f"html[lang={language}] nav", word)
        for view, part in views.items():
            page.run("location.hash = arguments[0]", view)
            page.sees(part)
            assert page.run("const root = document.documentElement;"
                            "return root.scrollWidth <= root.clientWidth"), (language, view)
            assert language != "en" or not unnamed_controls(page), view


def site_in_spanish(page):
    page.sees("html[lang=es] #title", "Nuevo")
    page.type(gpus="3", memory="")
    page.sees("#gpus-notes", "Este trabajo pide 3 GPU", "Pedir una excepción")
    for field, value in ("memory", "4G"), ("gpus", "2"):
        page.judged("rechazarían")
        page.click(f"#{field}-notes button")
        page.has_value(field, value)


def troubles(page):
    cluster = [os.environ["ROOT"] + "/scripts/cluster"]
    page.judged()
    assert "token" not in page.driver.current_url
    page.run("localStorage.clear()")
    page.driver.refresh()
    page.sees("#view", "Open the whole link")
    page.driver.get(os.environ["LINK"])
    page.judged()
    os.chmod(os.environ["CLUSTER"] + "/conduct-state/decisions.jsonl", 0o640)
    page.go("cluster")
    page.sees("#view", "only administrators can read this record", "free")
    page.go("new")
    page.source("command")
    page.judged("Type the command")

    command(*cluster, "stop-controller", os.environ["CLUSTER"])
    try:
        page.type(command="echo still here")
        page.sees("#preview", "echo still here")
        page.judged("could not be checked", "controller does not answer")
    finally:
        subprocess.run([*cluster, "start-controller", os.environ["CLUSTER"]], check=True)
    page.judged("The rules accept")


def main():
    page = Page(os.environ["LINK"], sys.argv[2])
    try:
        globals()[sys.argv[1]](page)
        faults = page.faults()
        assert not faults, faults
    except Exception:
        print(page.faults(), page.find("body").text, sep="\n")
        raise
    finally:
        page.driver.quit()


if __name__ == "__main__":
    main()
