# `make help` lists the targets and the variables. Sources and tests are found by wildcard.

BUILD        ?= build#  Where everything built goes
SLURM_SRC    ?=#        A configured Slurm source tree; by default the installed version's is fetched
SLURM_PREFIX ?=#        Where that Slurm is installed, if not in the system's folders
SANITIZE     ?=#        address,undefined or thread; builds in a sub-folder of BUILD
WERROR       ?= -Werror#  Set it empty if a newer compiler finds new warnings
FUZZ_SECONDS ?= 2#      How long each fuzzer runs

PREFIX       ?= /usr/local#  Where install puts the programs and manuals, under any DESTDIR
PARTS        ?= command plugin nodecheck#  What install and uninstall act on; there is also web
SYSCONFDIR   ?= $(SLURM_ETC)#      The folder of slurm.conf; by default the one that Slurm was built with
PLUGINDIR    ?= $(SLURM_PLUGINS)#  Slurm's plugin folder; by default it is looked for
LOGROTATEDIR ?= /etc/logrotate.d#  Where install puts the rotation of the decision log

CFLAGS     ?= -O2 -g
PKG_CONFIG ?= pkg-config

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

comma := ,
OUT   := $(BUILD)$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))

# Several goals are made one after another, since their sub-makes would build the same files.
ifneq ($(and $(filter 0,$(MAKELEVEL)),$(word 2,$(MAKECMDGOALS))),)
.NOTPARALLEL:
endif

# A sub-make uses every core, unless the caller chose a number of jobs.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)) --output-sync=target

find    = $(sort $(shell find $(1) -type f -name '$(2)' 2>/dev/null))
objects = $(patsubst %.c,$(OUT)/objects/%.o,$(1))

.PHONY: all
all: $(OUT)/job_submit_conduct.so $(OUT)/conduct $(OUT)/nodecheck ## Build the plugin and the programs

# Libraries and flags

LUA      := $(shell $(PKG_CONFIG) --exists lua5.4 2>/dev/null && echo lua5.4 || echo lua)
PACKAGES := $(LUA) inih json-c libcurl

package_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1) 2>/dev/null))
package_libs   = $(shell $(PKG_CONFIG) --libs $(1) 2>/dev/null)

PACKAGE_CFLAGS := $(call package_cflags,$(PACKAGES))
COMMON_LIBS    := $(call package_libs,inih json-c) -lm
ENGINE_LIBS    := $(call package_libs,$(LUA)) $(COMMON_LIBS)
TEST_LIBS      := $(call package_libs,cmocka)
SLURM_CFLAGS   := $(if $(SLURM_PREFIX),-isystem $(SLURM_PREFIX)/include)
SLURM_LIBS     := $(foreach dir,$(if $(SLURM_PREFIX),$(wildcard $(SLURM_PREFIX)/lib*)), \
                    -L$(dir) -Wl,-rpath,$(dir)) -lslurm

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wundef -Wvla -Wpointer-arith \
            $(WERROR)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
                     -fno-omit-frame-pointer)

ALL_CPPFLAGS = -std=c11 -D_GNU_SOURCE -I. $(PACKAGE_CFLAGS) $(SOURCE_FLAGS) $(CPPFLAGS)
ALL_CFLAGS   = -pthread -fPIC -fvisibility=hidden $(WARNINGS) $(SANITIZER_FLAGS) $(CFLAGS)
LINK         = $(CC) $(ALL_CFLAGS) -Wl,--as-needed $(LDFLAGS) -o $@ $(filter %.o %.a,$^)

# Rewrites the target only when its text changes, so that new flags rebuild what they affect.
remember = mkdir -p $(@D) && text='$(subst ','\'',$(strip $(1)))' && \
           { [ "$$(cat $@ 2>/dev/null)" = "$$text" ] || printf '%s\n' "$$text" >$@; }

.PHONY: FORCE
$(OUT)/flags: FORCE
	@$(PKG_CONFIG) --print-errors --exists $(PACKAGES) || \
	    { echo "A library is missing. On Debian, scripts/deps installs them all." >&2; exit 1; }
	@$(call remember,$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(SLURM_PREFIX) $(SLURM_VERSION) $(SYSCONFDIR))

$(OUT)/objects/%.o: %.c $(OUT)/flags
	@mkdir -p $(@D)
	@echo "  CC    $<"
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# Code is linked from archives, so that a program takes only what it uses.
$(OUT)/%.a:
	@mkdir -p $(@D)
	rm -f $@ && $(AR) qcs $@ $^

-include $(call find,$(OUT)/objects,*.d)

# Slurm's source, which only these folders may include

SLURM_FOLDERS := job_submit/slurm job_submit/plugin conduct/client

SLURM_VERSION := $(shell dpkg-query -W -f '$${Version}' libslurm-dev 2>/dev/null | tr : _)
SLURM_TREE    := $(or $(SLURM_SRC),$(BUILD)/slurm-$(SLURM_VERSION))

configured    = $(if $(SLURM_SRC),$(shell sed -n 's/^$(1) = //p' $(SLURM_SRC)/Makefile 2>/dev/null))
SLURM_HOME    := $(or $(SLURM_PREFIX),$(call configured,prefix),/usr)
SLURM_ETC     := $(subst $${prefix},$(SLURM_HOME),$(or $(call configured,sysconfdir),/etc/slurm))
SLURM_PLUGINS := $(patsubst %/,%,$(dir $(firstword $(wildcard \
                   $(foreach lib,lib* lib/*,$(SLURM_HOME)/$(lib)/slurm*/select_cons_tres.so)))))

$(SLURM_TREE)/config.h:
ifeq ($(SLURM_SRC),)
	scripts/slurm-src $(SLURM_TREE)
else
	@echo "SLURM_SRC=$(SLURM_SRC) has no config.h. Run Slurm's ./configure there first." >&2; exit 1
endif

$(OUT)/slurm-tree: $(SLURM_TREE)/config.h FORCE
	@$(call remember,$(SLURM_TREE) $(shell cat $< $(<D)/slurm/slurm_version.h | cksum))

SYSCONFDIR_FLAG  = -DSLURM_SYSCONFDIR='"$(SYSCONFDIR)"'
SLURM_TREE_FLAGS = -DHAVE_CONFIG_H $(SYSCONFDIR_FLAG) -isystem $(SLURM_TREE)

$(call objects,$(call find,$(SLURM_FOLDERS),*.c)): $(OUT)/slurm-tree
$(foreach dir,$(SLURM_FOLDERS),$(OUT)/objects/$(dir)/%.o): private SOURCE_FLAGS = $(SLURM_TREE_FLAGS)
$(OUT)/objects/common/%.o: private SOURCE_FLAGS = $(SYSCONFDIR_FLAG)
$(OUT)/objects/nodecheck/%.o: private SOURCE_FLAGS = $(SLURM_CFLAGS) $(SYSCONFDIR_FLAG)

# The three products

COMMON_SOURCES    := $(call find,common,*.c)
PLUGIN_SOURCES    := $(call find,job_submit/slurm job_submit/plugin,*.c)
ENGINE_SOURCES    := $(filter-out $(PLUGIN_SOURCES),$(call find,job_submit joblog,*.c))
COMMAND_SOURCES   := $(filter-out conduct/client/shim/%,$(call find,conduct job_submit/slurm,*.c))
NODECHECK_SOURCES := $(call find,nodecheck,*.c)

COMMON := $(OUT)/libcommon.a
ENGINE := $(OUT)/libengine.a
CHECKS := $(OUT)/libchecks.a

$(COMMON): $(call objects,$(COMMON_SOURCES))
$(ENGINE): $(call objects,$(ENGINE_SOURCES))
$(CHECKS): $(call objects,$(filter-out nodecheck/main.c,$(NODECHECK_SOURCES)))

# What a part without Lua links, to read the settings in publish_dir.
PUBLISHED := $(call objects,job_submit/publish/published_sources.c \
               job_submit/engine/rulebook_sources.c)

# slurmctld supplies Slurm's symbols. nodelete keeps the plugin, and so libcurl and Lua, mapped
# when slurmctld unloads it to reconfigure.
EXPORTS := job_submit/plugin/exports.map
$(OUT)/job_submit_conduct.so: $(call objects,$(PLUGIN_SOURCES)) $(ENGINE) $(COMMON) $(EXPORTS)
	@echo "  LINK  $@"
	$(LINK) -shared -Wl,-z,nodelete -Wl,--version-script=$(EXPORTS) $(ENGINE_LIBS)

# conduct carries a shim, which it preloads into sbatch. sbatch has no sanitizer, so nor has that.
SHIM         := $(BUILD)/shim.so
SHIM_SOURCES := $(call find,job_submit/slurm conduct/client/shim,*.c) conduct/client/request_codec.c
SLURM_TREE_FLAGS += -DSHIM_FILE='"$(SHIM)"'
$(call objects,conduct/client/request_capture.c): $(SHIM)
ifeq ($(SANITIZE),)
$(SHIM): $(call objects,$(SHIM_SOURCES)) $(ENGINE) $(COMMON)
	$(LINK) -shared
else
$(SHIM): FORCE
	$(MAKE) SANITIZE= $@
endif

$(OUT)/conduct: $(call objects,$(COMMAND_SOURCES)) $(ENGINE) $(COMMON)
	@echo "  LINK  $@"
	$(LINK) $(SLURM_LIBS) $(ENGINE_LIBS)

$(OUT)/nodecheck: $(call objects,$(NODECHECK_SOURCES)) $(COMMON)
	@echo "  LINK  $@"
	$(LINK) $(SLURM_LIBS) $(COMMON_LIBS)

# Installing

MAN_PAGES := $(patsubst docs/man/%.scd,$(BUILD)/man/%,$(wildcard docs/man/*.scd))

$(BUILD)/man/%: docs/man/%.scd
	@mkdir -p $(@D)
	scdoc <$< >$@

PRODUCT_command   := $(OUT)/conduct $(OUT)/conduct-data $(OUT)/conduct-sweep
PRODUCT_plugin    := $(OUT)/job_submit_conduct.so
PRODUCT_nodecheck := $(OUT)/nodecheck
PRODUCT_web       := $(OUT)/conduct-web
INSTALL_SCRIPT     = $(foreach name,BUILD DESTDIR PREFIX SYSCONFDIR PLUGINDIR LOGROTATEDIR, \
                       $(name)='$($(name))') scripts/install

.PHONY: man install uninstall deb
man: $(MAN_PAGES) ## Build the manual pages

install: $(foreach part,$(PARTS),$(PRODUCT_$(part))) man ## Install, keeping edited settings and policies
	$(INSTALL_SCRIPT) install $(PARTS)

uninstall: ## Remove what install put there, except edited settings and policies
	$(INSTALL_SCRIPT) uninstall $(PARTS)

deb: ## Install what is missing, and build Debian packages in BUILD/deb
	scripts/deps deb
	$(MAKE) deb-packages

PACKAGED = LICENSE Makefile debian docs etc policies scripts $(SOURCE_FOLDERS)

.PHONY: deb-packages rpm
deb-packages: $(SLURM_TREE)/config.h
	scripts/deb $(BUILD)/deb $(SLURM_TREE) $(PACKAGED)

rpm: $(SLURM_TREE)/config.h ## Build RPM packages in BUILD/rpm, for the Slurm in SLURM_SRC
	scripts/rpm $(BUILD)/rpm $(SLURM_TREE) '$(SLURM_PREFIX)' $(PACKAGED)

# Trying it

.PHONY: demo shell demo-ready
demo: demo-ready ## Install what is missing, build, and show the rules on a private cluster
	BUILD=$(OUT) scripts/demo

shell: demo-ready ## The same, but keep the cluster up and open a shell in it
	BUILD=$(OUT) scripts/demo --shell

demo-ready:
	scripts/deps demo
	$(MAKE) $(PARALLEL) all

# Tests

STAGES ?= lint unit unit-sanitized fuzz policy-tests cluster-tests#  What test runs

.PHONY: test
test: ## Install what is missing, then run every stage below
	scripts/deps test
	$(MAKE) $(PARALLEL) all
	for stage in $(STAGES); do $(MAKE) $$stage || exit; done

SUPPORT    := $(OUT)/libsupport.a
UNIT_TESTS := $(patsubst %.c,$(OUT)/%,$(call find,tests/unit,*_test.c))

# Routes our allocations through tests/unit/support/allocation.c, which can fail them.
WRAP_ALLOCATION := -u __wrap_malloc \
                   $(patsubst %,-Wl$(comma)--wrap=%,malloc calloc realloc strdup strndup)

$(SUPPORT): $(call objects,$(wildcard tests/unit/support/*.c))

$(OUT)/tests/unit/%_test: $(OUT)/objects/tests/unit/%_test.o $(SUPPORT) $(ENGINE) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(WRAP_ALLOCATION) $(TEST_LIBS) $(ENGINE_LIBS)

$(OUT)/tests/unit/nodecheck/%_test: $(OUT)/objects/tests/unit/nodecheck/%_test.o $(SUPPORT) \
                                    $(CHECKS) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(WRAP_ALLOCATION) $(TEST_LIBS) $(SLURM_LIBS) $(COMMON_LIBS)

COMMAND := $(OUT)/libcommand.a
$(COMMAND): $(call objects,$(filter-out conduct/client/%,$(call find,conduct,*.c)) \
              conduct/client/request_codec.c)

$(OUT)/tests/unit/conduct/%_test: $(OUT)/objects/tests/unit/conduct/%_test.o $(SUPPORT) \
                                  $(COMMAND) $(ENGINE) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(WRAP_ALLOCATION) $(TEST_LIBS) $(ENGINE_LIBS)

.PHONY: unit unit-programs unit-sanitized
unit: ## Run the unit tests
	$(MAKE) $(PARALLEL) unit-programs
	scripts/unit-tests $(UNIT_TESTS)

unit-programs: $(UNIT_TESTS)

unit-sanitized: ## Run the unit tests under ASan with UBSan, then under TSan
	$(MAKE) unit SANITIZE=address,undefined
	$(MAKE) unit SANITIZE=thread

FUZZERS := $(patsubst %.c,$(OUT)/%,$(wildcard tests/fuzz/*_fuzz.c))

$(OUT)/tests/fuzz/%_fuzz: $(OUT)/objects/tests/fuzz/%_fuzz.o $(COMMAND) $(ENGINE) $(CHECKS) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(SLURM_LIBS) $(ENGINE_LIBS)

.PHONY: fuzz fuzz-run
fuzz: ## Run each fuzzer for FUZZ_SECONDS
	$(MAKE) $(PARALLEL) fuzz-run CC=clang SANITIZE=fuzzer,address,undefined

fuzz-run: $(FUZZERS:%=%.run)
$(OUT)/tests/fuzz/%.run: $(OUT)/tests/fuzz/% FORCE
	scripts/fuzz $< $(FUZZ_SECONDS)

.PHONY: policy-tests cluster-tests
policy-tests: $(OUT)/conduct ## Run the examples that stand beside each policy
	$(OUT)/conduct test --policies policies
	$(OUT)/conduct test --policies etc/examples

# These try what Slurm 22.05, as Debian 12 ships it, does not have.
NEWER_TESTS = $(if $(shell grep -E 'SLURM_MAJOR "2[23]"' $(SLURM_TREE)/config.h),, \
                $(wildcard tests/cluster/newer/*.bats))

CLUSTER_TESTS ?= $(wildcard tests/cluster/*.bats) $(NEWER_TESTS)#  The files that cluster-tests runs

cluster-tests: all ## Run the tests against private clusters (as root, or through sudo)
	BUILD=$(OUT) SLURM_PREFIX=$(SLURM_PREFIX) scripts/cluster-tests $(CLUSTER_TESTS)

# Without lint, whose tools format and judge differently in each release.
.PHONY: test-debian-13
test-debian-13: ## Run the tests on Debian 13's Slurm, in a chroot that root keeps in BUILD
	mkdir -p $(BUILD)
	scripts/chroot $(BUILD)/debian-13 trixie make BUILD=/build test \
	    STAGES='$(filter-out lint,$(STAGES))'

# Parts that are programs of their own. Each adds itself to `all`, and its folder to PART_FOLDERS.

include $(wildcard */module.mk)

# Speed and endurance

BENCH_OPTIONS ?=#  For perf/run, such as "--jobs 1000 hook"; see its --help
SOAK_OPTIONS  ?=#  For scripts/soak; see its --help

$(OUT)/objects/perf/%.o: private SOURCE_FLAGS = $(SLURM_CFLAGS)

$(OUT)/perf/submit: $(OUT)/objects/perf/submit.o
	@mkdir -p $(@D)
	$(LINK) $(SLURM_LIBS)

$(OUT)/perf/job_submit_%.so: $(OUT)/objects/perf/%.o
	@mkdir -p $(@D)
	$(LINK) -shared

BENCH_TOOLS := $(addprefix $(OUT)/perf/,submit job_submit_stopwatch.so job_submit_gauge.so)

.PHONY: bench soak bench-ready bench-tools
bench: bench-ready ## Measure speed (as root, or through sudo)
	BUILD=$(OUT) SLURM_PREFIX=$(SLURM_PREFIX) perf/run $(BENCH_OPTIONS)

soak: bench-ready ## Run slurmctld under valgrind, then watch its memory (as root, or through sudo)
	BUILD=$(OUT) SLURM_PREFIX=$(SLURM_PREFIX) scripts/soak $(SOAK_OPTIONS)

bench-ready:
	scripts/deps bench
	$(MAKE) $(PARALLEL) all bench-tools

bench-tools: $(BENCH_TOOLS)

# Lint

# Usage: $(call scripts_in,INTERPRETER)
scripts_in = $(shell grep -rlIE '^#!/(usr/)?bin/(env )?$(1)' .ci etc perf scripts tests \
               --exclude-dir=seeds --exclude-dir=data --exclude='*.lua' --exclude='*.bats')

SOURCE_FOLDERS = common conduct job_submit joblog nodecheck $(PART_FOLDERS)

C_FILES      = $(call find,$(SOURCE_FOLDERS) perf tests,*.[ch])
LUA_FILES    = $(call find,etc perf policies scripts tests,*.lua)
PYTHON_FILES = $(call scripts_in,python3)
SHELL_FILES  = $(sort $(call find,tests,*.bats) $(call find,perf scripts tests,*.bash) \
                 $(call scripts_in,(ba)?sh))

.PHONY: lint lint-format lint-c lint-lua lint-shell lint-python lint-docs lint-includes format
lint: ## Run the linters, and follow the links in the docs; `make tidy/FILE.c` tidies one file
	$(MAKE) $(PARALLEL) --keep-going lint-shell lint-format lint-lua lint-python lint-docs \
	    lint-includes lint-js lint-c

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

# A tenth of the path analyser's default effort on each function, to keep lint quick.
TIDY_FLAGS := -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=22500

lint-c: $(addprefix tidy/,$(filter %.c,$(C_FILES)))
tidy/%.c: FORCE
	clang-tidy --quiet $*.c -- $(ALL_CPPFLAGS) $(TIDY_FLAGS)

$(addprefix tidy/,$(call find,$(SLURM_FOLDERS),*.c)): $(SLURM_TREE)/config.h
$(foreach dir,$(SLURM_FOLDERS),tidy/$(dir)/%.c): private SOURCE_FLAGS = $(SLURM_TREE_FLAGS)
tidy/nodecheck/%.c: private SOURCE_FLAGS = $(SLURM_CFLAGS)
tidy/common/%.c: private SOURCE_FLAGS = $(SYSCONFDIR_FLAG)
tidy/perf/%.c: private SOURCE_FLAGS = $(SLURM_CFLAGS)

lint-lua:
	luacheck --quiet $(LUA_FILES)

lint-shell:
	shellcheck --external-sources --source-path=SCRIPTDIR $(SHELL_FILES)

lint-python:
	pyflakes3 $(PYTHON_FILES)

lint-includes:
	scripts/check-includes $(call find,$(SOURCE_FOLDERS),*.[ch])

lint-docs:
	scripts/check-links README.md $(call find,docs etc,*.md)

format: ## Format the C sources
	clang-format -i $(C_FILES)

# Housekeeping

.PHONY: clean help
clean: ## Remove everything built
	rm -rf $(BUILD)

help: ## Show this list
	@echo "Targets:"
	@sed -En 's/^([a-z0-9-]+):.*## (.*)/\1|\2/p' Makefile */module.mk | \
	    awk -F'|' '{ printf "  %-16s%s\n", $$1, $$2 }'
	@echo "Variables, besides CC, CFLAGS, CPPFLAGS and LDFLAGS:"
	@sed -En 's/^([A-Z_]+) *\?=.*# +(.*)/\1|\2/p' Makefile | awk -F'|' '{ printf "  %-16s%s\n", $$1, $$2 }'

V ?=#  Set it to 1 to see every command
ifneq ($(V),1)
.SILENT:
endif
