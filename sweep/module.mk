# conduct-sweep, which `conduct sweep` runs. It needs neither Slurm's library nor Lua.

PART_FOLDERS += sweep

SWEEP := $(OUT)/libsweep.a

$(SWEEP): $(call objects,$(filter-out sweep/sweep_main.c,$(call find,sweep,*.c)))

all: $(OUT)/conduct-sweep

$(OUT)/conduct-sweep: $(call objects,sweep/sweep_main.c) $(SWEEP) $(COMMON)
	@echo "  LINK  $@"
	$(LINK) $(COMMON_LIBS)

$(OUT)/tests/unit/sweep/%_test: $(OUT)/objects/tests/unit/sweep/%_test.o $(SUPPORT) $(SWEEP) \
                                $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(WRAP_ALLOCATION) $(TEST_LIBS) $(COMMON_LIBS)

$(OUT)/tests/fuzz/sweep_%_fuzz: $(OUT)/objects/tests/fuzz/sweep_%_fuzz.o $(SWEEP) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(COMMON_LIBS)

tidy/tests/data/sweep/ranks.c: private SOURCE_FLAGS = $(call package_cflags,mpich)
