# The page's HTML, CSS and JavaScript become two strings in the program.
CORE += $(BUILD)/report/page_text.o

$(BUILD)/report/page_text.c: report/page/embed $(wildcard $(addprefix report/page/*.,html css js))
	@mkdir -p $(@D)
	$< >$@

$(BUILD)/report/page_text.o: %.o: %.c
	$(COMPILE)
