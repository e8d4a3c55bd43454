#include "check/check.h"
#include "base/printable.h"
#include "cli/cli.h"
#include "cli/json.h"
#include "target/target.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { NARROWEST = 40, WIDEST = 110 };

static char **inputs, **disabled;
static gboolean shows_all;

static const GOptionEntry options[] = {
    {"input", 'i', 0, G_OPTION_ARG_STRING_ARRAY, &inputs,
     "Hold a caller's tensor against the input's contract; may be repeated",
     "NAME=SIZES[/STRIDES]"},
    {"disable", 'd', 0, G_OPTION_ARG_STRING_ARRAY, &disabled,
     "Switch rules off (`dimscope rules` lists them); may be repeated", "RULE[,RULE]..."},
    {"all", 'a', 0, G_OPTION_ARG_NONE, &shows_all,
     "Print every finding, not only the first of each kind"},
    {NULL},
};

static void print_json(const GPtrArray *findings) {
    json_begin_array(NULL);
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        g_autofree char *graph = graph_path(finding->graph);
        g_autofree char *target = finding_target(finding);
        json_begin_object(NULL);
        json_string("rule", finding->rule);
        json_string("severity", severity_name(finding->severity));
        json_string("target", target);
        json_string("graph", graph);
        json_string("tensor", finding->tensor ? finding->tensor->name : NULL);
        json_string("instruction", finding->node ? finding->node->instruction : NULL);
        json_string("node", finding->node ? node_name(finding->node) : NULL);
        json_string("op", finding->node ? finding->node->op : NULL);
        json_string("origin", finding->origin ? finding->origin->name : NULL);
        json_string("message", finding->message);
        json_string("fix", finding->fix);
        json_string("pass", finding->fix_pass);
        json_end_object();
    }
    json_end_array();
}

/* Lines stay whole unless they go to a terminal, so that grep finds them. */
static int line_width(void) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        return G_MAXINT;
    return CLAMP(size.ws_col, NARROWEST, WIDEST);
}

static void print_paragraph(const char *label, const char *text, int width) {
    g_autofree char *safe = printable(text);
    if (width == G_MAXINT) {
        printf("   %s %s\n", label, safe);
        return;
    }
    g_auto(GStrv) words = g_strsplit(safe, " ", -1);
    int indent = printf("   %s", label), column = indent;
    for (char **word = words; *word; word++) {
        int length = 1 + printable_width(*word);
        if (column > indent && length > width - column)
            column = printf("\n%*s", indent, "") - 1;
        printf(" %s", *word);
        column += length;
    }
    putchar('\n');
}

static void print_heading(const Finding *finding, guint count, bool colour) {
    static const char *const colours[] = {"\033[1;36m", "\033[1;33m", "\033[1;31m"};
    g_autofree char *place = finding_place(finding);
    const char *source = finding->node && finding->node->source ? finding->node->source : "";
    g_autofree char *line = g_strndup(source, strcspn(source, "\n"));
    printf("%s%s%s", colour ? colours[finding->severity] : "", severity_name(finding->severity),
           colour ? "\033[m" : "");
    g_autofree char *target = finding_target(finding);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, *line ? "%s at %s (%s)" : "%s at %s%s", finding->rule, place, line);
    if (count > 1)
        g_string_append_printf(text, ", 1 of %u", count);
    cli_line(": %s [%s]", text->str, target);
}

static void print_text(const Model *model, const GPtrArray *findings) {
    const char *plain = g_getenv("NO_COLOR"), *last_fix = NULL;
    bool colour =
        isatty(STDOUT_FILENO) && !(plain && *plain) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    int width = line_width();
    g_autoptr(GPtrArray) groups = shows_all ? NULL : findings_group(findings);
    for (guint i = 0; i < (groups ? groups : findings)->len; i++) {
        const GPtrArray *group = groups ? groups->pdata[i] : NULL;
        const Finding *finding = group ? group->pdata[0] : findings->pdata[i];
        print_heading(finding, group ? group->len : 1, colour);
        print_paragraph("", finding->message, width);
        if (group && group->len > 1) {
            g_autofree char *others = findings_other_places(group);
            print_paragraph("", others, width);
        }
        if (finding->fix)
            print_paragraph(" fix:", g_strcmp0(finding->fix, last_fix) ? finding->fix : "As above.",
                            width);
        last_fix = finding->fix;
        putchar('\n');
    }
    g_autofree char *summary = check_summary(findings);
    Target target = target_of(model_program(model, 0));
    g_autofree char *name = target_name(&target);
    cli_line("For %s%s", name,
             groups && groups->len < findings->len ? "; --all prints every finding." : ".");
    cli_line("%s: %s", model->path, summary);
}

static bool disable_rules(GError **error) {
    for (char **list = disabled; list && *list; list++) {
        g_auto(GStrv) names = g_strsplit(*list, ",", -1);
        for (char **name = names; *name; name++)
            if (!rule_set_enabled(g_strstrip(*name), false, error))
                return false;
    }
    return true;
}

static ExitStatus run_check(char **operands, bool json, GError **error) {
    g_autoptr(Model) model = disable_rules(error) ? cli_open(operands[0], error) : NULL;
    g_autoptr(GPtrArray) findings = model ? check_run_with_inputs(model, inputs, error) : NULL;
    if (!findings)
        return EXIT_TROUBLE;
    if (json)
        print_json(findings);
    else
        print_text(model, findings);
    for (guint i = 0; i < findings->len; i++)
        if (((const Finding *)findings->pdata[i])->severity == SEVERITY_ERROR)
            return EXIT_FOUND;
    return EXIT_FINE;
}

const Subcommand check_subcommand = {
    .name = "check",
    .operands = "FILE",
    .n_operands = 1,
    .summary = "Say what will fail on the device or waste work, why, and the fix",
    .examples = "dimscope check model.pte\n"
                "dimscope check model.pte --input v0=1,3,224,224/150528,1,672,3\n"
                "dimscope check model.pt2 --disable dead-code --json",
    .options = options,
    .takes_json = true,
    .takes_target = true,
    .uses_scripts = true,
    .run = run_check,
};
