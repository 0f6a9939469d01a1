# The library that ptxlive loads into the user's program. It needs the headers of CUDA 12.4
# or later, and is left out without them. It takes no sanitizer: the program around it has none.
CUDA_INCLUDE := $(shell scripts/cuda-headers)
HAS_CUPTI := $(shell $(CC) $(CUDA_INCLUDE) -E -include cupti.h -x c /dev/null 2>/dev/null | \
    grep -q cuFuncGetParamInfo && echo yes)
INJECT := $(if $(HAS_CUPTI),$(BUILD)/libptxlive-inject.so)
INJECT_CFLAGS ?= -O2 -g
INJECT_OBJECTS := $(patsubst %.c,$(BUILD)/%.pic.o,$(wildcard $(INJECT_FOLDERS:=/*.c)))

CORE += $(BUILD)/tool/timing/inject/wire.o
LIBRARIES += -ldl
all test-programs: $(INJECT)
$(BUILD)/unit-tests: $(addprefix $(BUILD)/tool/timing/inject/,replay/difference.o host_room.o)

$(BUILD)/libptxlive-inject.so: $(INJECT_OBJECTS)
	$(CC) -shared -pthread $(INJECT_CFLAGS) $(LDFLAGS) $^ -o $@ -ldl -lm

$(BUILD)/%.pic.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(CUDA_INCLUDE) $(CPPFLAGS) $(INJECT_CFLAGS) $(WARNINGS) $(WERROR) \
	    -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

$(BUILD)/tool/timing/inject/replay/kernels.pic.o: tool/timing/inject/replay/kernels.ptx
$(BUILD)/tool/timing/inject/replay/heap.pic.o: tool/timing/inject/replay/heap.ptx
