# Builds the fuzzer in $(BUILD), apart from the ordinary build. tests/fuzz/run calls this from the
# top of the source tree.
PACKAGES = glib-2.0 ncursesw libcgraph libgvc libzip zlib yajl lua5.4
SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all
FLAGS := -std=c11 -O1 -gline-tables-only -D_GNU_SOURCE -Isrc -I$(BUILD)/src $(SANITIZE) \
	$(shell pkg-config --cflags $(PACKAGES))
LIBRARIES := $(shell pkg-config --libs $(PACKAGES)) -lprotobuf-nanopb -lm

SOURCES := $(shell find src -name '*.c' ! -path 'src/ui/*' ! -path 'src/cli/*' ! -name main.c) \
	$(wildcard tests/fuzz/*.c tests/fuzz/engine/*.c) tests/unit/support/as_text.c
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
TABLES := $(patsubst %,$(BUILD)/%.inc,$(basename $(shell find src -name '*.tsv' -o -name '*.py')))

$(BUILD)/fuzzer: $(OBJECTS)
	$(CLANG) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/%.o: %.c | $(TABLES)
	mkdir -p $(@D) && $(CLANG) $(FLAGS) -fsanitize=fuzzer-no-link -MD -MP -c $< -o $@

$(BUILD)/%.inc: %.tsv
	mkdir -p $(@D) && awk -f scripts/table_to_c.awk $< >$@
$(BUILD)/%.inc: %.py
	mkdir -p $(@D) && awk -f scripts/table_to_c.awk $< >$@

.SECONDARY:
-include $(OBJECTS:.o=.d)
