# conduct-data, which `conduct data` runs. It needs neither Slurm nor Lua.

PART_FOLDERS += data

DATA_SOURCES := $(call find,data,*.c)
DATA         := $(OUT)/libdata.a
DATA_LIBS    := -lxxhash $(COMMON_LIBS)

all: $(OUT)/conduct-data

$(DATA): $(call objects,$(filter-out data/data_main.c,$(DATA_SOURCES)))

$(OUT)/conduct-data: $(call objects,data/data_main.c) $(DATA) $(PUBLISHED) $(COMMON)
	@echo "  LINK  $@"
	$(LINK) $(DATA_LIBS)

$(OUT)/tests/unit/data/%_test: $(OUT)/objects/tests/unit/data/%_test.o $(SUPPORT) $(DATA) \
                                $(PUBLISHED) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(WRAP_ALLOCATION) $(TEST_LIBS) $(DATA_LIBS)

$(OUT)/tests/fuzz/data_%_fuzz: $(OUT)/objects/tests/fuzz/data_%_fuzz.o $(DATA) $(PUBLISHED) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(DATA_LIBS)
