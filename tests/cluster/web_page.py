"""A person at conduct web's page, in Debian's Chromium. Every look at the page waits for it."""

import os
import shutil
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
    --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server --lang=en-US""".split()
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

    def upload(self, name, *paths):
        eventually(lambda: self.find("#" + name).send_keys("\n".join(paths)))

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
