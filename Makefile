# make            build build/ptxlive; installs nothing
# make demo       install what is missing, then take a CUDA sample through ptxlive
# make test       install what is missing, then run the quick tests
# make test-slow  the rest: slow tests, the page in Chromium, and everything under ASan and UBSan
# make test-gpu   the tests that need a GPU
# make lint       the linters and type checkers
# make coverage   the share of lines that the tests run, by folder and file
# make install    and uninstall, dist, deb and wheel: see packaging/rules.mk

BUILD ?= build
# With clang, link-time optimization needs a linker plugin that may not be installed.
ifeq ($(origin CFLAGS),undefined)
CFLAGS := -O3 -g $(shell out=$$(mktemp) && echo 'int main(void) { return 0; }' | \
            $(CC) -flto=auto -x c - -o "$$out" 2>/dev/null && echo -flto=auto; rm -f "$$out")
endif
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes \
            -Wmissing-prototypes -Wformat=2 -Wno-format-nonliteral
LANGUAGE := -std=c11 -D_GNU_SOURCE -I. -pthread
LIBRARIES := -ljansson -lzstd -llz4 -liberty -lm
ANNOUNCE = $(if $(SHOW_PROGRESS),echo 'building $@'; )
COMPILE = $(ANNOUNCE)$(CC) $(LANGUAGE) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@
LINK = $(ANNOUNCE)$(CC) -pthread $(CFLAGS) $(LDFLAGS) $^ -o $@
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
JOBS := $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
SUBMAKE = $(MAKE) --no-print-directory $(JOBS) SHOW_PROGRESS=yes

# The library that goes into the user's program is built by itself, as its rules.mk says.
INJECT_FOLDERS := tool/timing/inject tool/timing/inject/replay tool/timing/inject/swap \
                  tool/timing/inject/hooks
CLI_FOLDERS := tool/cli/options tool/cli
# A folder includes only those before it. `make lint` checks that.
FOLDERS := support support/words ptx lexer parser analysis/flow analysis/values analysis analysis/estimate \
           analysis/roles \
           rewrite rewrite/steps rewrite/steps/prefetch rewrite/steps/unroll \
           rewrite/steps/specialize rewrite/steps/coarsen rewrite/steps/memory \
           regalloc regalloc/ssa \
           tool/logs tool/toolchain tool/machine/encoding tool/machine tool/containers \
           tool/causes tool/results tool/json tool \
           tool/project tool/inputs \
           tool/blame tool/arithmetic tool/guards tool/linking tool/measure tool/disassembly tool/peak tool/advice \
           tool/explain tool/matching tool/compare/code tool/compare/verdict tool/compare tool/apply \
           $(INJECT_FOLDERS) tool/timing/jit tool/timing/program tool/timing/swap/image tool/timing/swap \
           tool/timing/run tool/timing/launches tool/timing tool/timing/search tool/timing/tuning tool/views \
           tool/views/annotate tool/views/compare tool/views/explain tool/views/markdown tool/views/page \
           $(CLI_FOLDERS)
GENERATED := $(BUILD)/lexer/scanner.o $(BUILD)/parser/grammar.o
objects = $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(addsuffix /*.c,$(1))))
CORE := $(call objects,$(filter-out $(INJECT_FOLDERS) $(CLI_FOLDERS),$(FOLDERS))) $(GENERATED)

.PHONY: all prerequisites demo test test-slow test-gpu test-programs coverage lint format clean
.DELETE_ON_ERROR:

all: $(BUILD)/ptxlive

# Parts with rules of their own. They may add to CORE and to `all`.
# Those of tool/ come first, as they add to CORE.
include $(foreach top,tool packaging tests,$(sort $(shell find $(top) -name rules.mk)))

prerequisites:
	@CC="$(CC)" scripts/setup check build

$(BUILD)/ptxlive: $(call objects,$(CLI_FOLDERS)) $(CORE)
	$(LINK) $(LIBRARIES)

$(BUILD)/unit-tests: $(call objects,tests/unit) $(CORE)
	$(LINK) $(LIBRARIES) -lcmocka

$(BUILD)/random-rewrites: $(call objects,tests/random/gpu) $(CORE)
	$(LINK) $(LIBRARIES) -ldl

# The occupancy test compares with a header of the toolkit's.
CUDA_HEADERS = $(shell scripts/cuda-headers)
$(BUILD)/tests/unit/occupancy.o: CPPFLAGS += $(CUDA_HEADERS)

$(BUILD)/%.o: %.c | prerequisites
	@mkdir -p $(@D)
	$(COMPILE) $(WARNINGS) $(WERROR)

$(GENERATED): %.o: %.c
	$(COMPILE)

# A tarball brings the scanner and the parser along. They serve until their sources are edited.
ifeq ($(shell sha256sum --status -c generated/sources.sha256 2>/dev/null && echo current),current)
$(GENERATED:.o=.c): $(BUILD)/%.c: generated/%.c | prerequisites
	@mkdir -p $(@D)
	cp $< $@
else
$(BUILD)/lexer/scanner.c: lexer/scanner.re | prerequisites
	@mkdir -p $(@D)
	re2c -W -Werror --no-generation-date -o $@ $<

$(BUILD)/parser/grammar.c: parser/grammar.y | prerequisites
	@mkdir -p $(@D)
	bison -Wall -Werror -o $@ $<
endif

demo:
	@scripts/setup install build demo
	@$(SUBMAKE) -s all
	@scripts/demo

test-programs: $(BUILD)/ptxlive $(BUILD)/unit-tests

test:
	@scripts/setup install build test
	@$(SUBMAKE) -s test-programs
	@tests/run quick $(BUILD)

test-slow:
	@scripts/setup install build test test-slow
	@$(SUBMAKE) -s test-programs
	@$(SUBMAKE) -s test-programs BUILD=$(BUILD)/sanitized CFLAGS="$(SANITIZE)"
	@tests/run slow $(BUILD) all $(BUILD)/sanitized

test-gpu:
	@scripts/setup install build test
	@$(SUBMAKE) -s all $(BUILD)/random-rewrites
	@nvidia-smi -L
	@PTXLIVE=$(abspath $(BUILD)/ptxlive) bats --print-output-on-failure tests/gpu

coverage:
	@scripts/setup install build test test-slow coverage
	@$(SUBMAKE) -s test-programs BUILD=$(BUILD)/coverage CFLAGS="-Og -g --coverage -fprofile-update=atomic"
	@scripts/coverage $(BUILD)/coverage

lint:
	@scripts/setup install build lint
	@scripts/check-layout $(FOLDERS)
	@scripts/lint $(LANGUAGE) $(WARNINGS) $(CUDA_HEADERS)

format:
	@scripts/lint --format

clean:
	rm -rf $(BUILD)

-include $(shell find $(addprefix $(BUILD)/,$(sort $(FOLDERS)) tests) -name '*.d' 2>/dev/null | sort -u)
