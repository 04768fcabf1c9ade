# conduct-web, which `conduct web` runs. It asks conduct and Slurm's commands, so it links neither.

PART_FOLDERS += web

WEB      := $(OUT)/libweb.a
WEB_LIBS := $(call package_libs,libmicrohttpd) $(COMMON_LIBS)

all: $(OUT)/conduct-web

$(WEB): $(call objects,$(filter-out web/web_main.c,$(call find,web,*.c)))

$(call objects,web/http/page_files.c): $(call find,web/page,*)

$(OUT)/conduct-web: $(call objects,web/web_main.c) $(WEB) $(PUBLISHED) $(COMMON)
	@echo "  LINK  $@"
	$(LINK) $(WEB_LIBS)

$(OUT)/tests/unit/web/%_test: $(OUT)/objects/tests/unit/web/%_test.o $(SUPPORT) $(WEB) \
                               $(PUBLISHED) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(WRAP_ALLOCATION) $(TEST_LIBS) $(WEB_LIBS)

$(OUT)/tests/fuzz/web_%_fuzz: $(OUT)/objects/tests/fuzz/web_%_fuzz.o $(WEB) $(PUBLISHED) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(WEB_LIBS)

.PHONY: web lint-js
web: demo-ready ## Start a private cluster with a few people's jobs, and print the page's link
	BUILD=$(OUT) scripts/demo-web

# NODE_PATH lets a Node.js that is not Debian's find Debian's modules.
lint-js:
	NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --format unix --max-warnings 0 web/page
	tsc --project web/tsconfig.json
