#include "ui/parts/places.h"

#include "ui/parts/keys.h"
#include "ui/parts/shell.h"

enum { MAX_JUMPS = 200 };

struct Places {
    GPtrArray *back, *forward; /* nodes, the nearest last; some may be erased */
    /* The last edge that was followed: to the `index`th operand or user of `from`. */
    Node *from, *to;
    bool to_user;
    guint index;
};

Places *places_new(void) {
    Places *places = g_new(Places, 1);
    *places = (Places){g_ptr_array_new(), g_ptr_array_new()};
    return places;
}

void places_free(Places *places) {
    g_ptr_array_unref(places->back);
    g_ptr_array_unref(places->forward);
    g_free(places);
}

void places_clear(Places *places) {
    g_ptr_array_set_size(places->back, 0);
    g_ptr_array_set_size(places->forward, 0);
    places->from = places->to = NULL;
}

void places_note(Places *places, Node *node) {
    if (places->back->len == MAX_JUMPS)
        g_ptr_array_remove_index(places->back, 0);
    g_ptr_array_add(places->back, node);
    g_ptr_array_set_size(places->forward, 0);
}

void places_leave(Session *session) {
    Ui *ui = session->frontend.data;
    const View *top = ui->views->len ? view_top(ui) : NULL;
    places_note(ui->places, top && top->return_to ? top->return_to : session->selected);
    ui->jumped = true;
}

void places_jump(Ui *ui, Node *node) {
    places_leave(ui->session);
    ui->session->selected = node;
}

static bool retrace(Ui *ui, GPtrArray *from, GPtrArray *to) {
    while (from->len > 0) {
        Node *node = g_ptr_array_steal_index(from, from->len - 1);
        if (node->live && node != ui->session->selected) {
            g_ptr_array_add(to, ui->session->selected);
            ui->session->selected = node;
            ui->jumped = true;
            return true;
        }
    }
    return false;
}

static bool run_back(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    return retrace(ui, ui->places->back, ui->places->forward) ||
           fail(error, "there is no earlier place to go back to");
}

static bool run_forward(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    return retrace(ui, ui->places->forward, ui->places->back) ||
           fail(error, "there is no later place to go forward to");
}

static guint count_edges(const Node *node, bool to_user) {
    guint count = 0;
    for (int i = 0; to_user && i < node->n_results; i++)
        count += node->results[i]->n_uses;
    for (const Use *use = node->operands; !to_user && use; use = use->next_operand)
        count++;
    return count;
}

/* The index is below count_edges. */
static Node *follow_edge(const Node *node, bool to_user, guint index) {
    const Use *use = node->operands;
    if (to_user) {
        Value *const *result = node->results;
        for (; index >= (*result)->n_uses; result++)
            index -= (*result)->n_uses;
        use = (*result)->first_use;
    }
    while (index-- > 0)
        use = to_user ? use->next : use->next_operand;
    return to_user ? use->node : use->value->producer;
}

static void hop(Ui *ui, Node *from, bool to_user, guint index) {
    Places *places = ui->places;
    places->from = from;
    places->to = follow_edge(from, to_user, index);
    places->to_user = to_user;
    places->index = index;
    session_jump(ui->session, places->to);
    guint count = count_edges(from, to_user);
    g_autofree char *key = keys_describe(ui, "sibling next");
    if (count > 1)
        ui_message(ui, STYLE_FAINT, "%s %u of %u of %s; %s goes to the next",
                   to_user ? "use" : "operand", index + 1, count, node_name(from), key);
}

/* The flow of data is of more interest than the weights beside it. */
static guint main_operand(const Node *node) {
    guint index = 0;
    FOR_EACH_OPERAND(use, node) {
        if (!value_is_weight(use->value))
            return index;
        index++;
    }
    return 0;
}

static bool follow(Ui *ui, const Invocation *call, bool to_user, GError **error) {
    Node *node = ui->session->selected;
    guint count = count_edges(node, to_user);
    bool at_border = node->kind == (to_user ? NODE_OUTPUT : NODE_PLACEHOLDER);
    if (at_border && node->graph->owner) {
        session_jump(ui->session, node->graph->owner);
        return true;
    }
    if (count == 0)
        return fail(error, "%s has no %s", node_name(node), to_user ? "users" : "operands");
    guint64 number = to_user ? 1 : main_operand(node) + 1;
    if (call->argc && !g_ascii_string_to_unsigned(call->argv[0], 10, 1, count, &number, error))
        return false;
    hop(ui, node, to_user, (guint)number - 1);
    return true;
}

static bool run_producer(Ui *ui, const Invocation *call, GError **error) {
    return follow(ui, call, false, error);
}

static bool run_user(Ui *ui, const Invocation *call, GError **error) {
    return follow(ui, call, true, error);
}

static bool run_sibling(Ui *ui, const Invocation *call, GError **error) {
    const Places *places = ui->places;
    int backward = shell_choose(call, (const char *const[]){"next", "previous", NULL}, error);
    if (backward < 0)
        return false;
    bool just_hopped = places->to == ui->session->selected && places->from->live;
    guint count = just_hopped ? count_edges(places->from, places->to_user) : 0;
    if (count == 0)
        return fail(error, "go to a producer or a user first; this then goes round the others");
    hop(ui, places->from, places->to_user, (places->index + (backward ? count - 1 : 1)) % count);
    return true;
}

void places_commands_register(void) {
    static UiCommand commands[] = {
        {run_producer, {"producer", "[N]", "Go to the producer of an operand", .max_args = 1}},
        {run_user, {"user", "[N]", "Go to a user of the result", .max_args = 1}},
        {run_sibling,
         {"sibling", "next|previous", "Go to another operand or user, in place of the last one",
          .min_args = 1, .max_args = 1}},
        {run_back, {"back", "", "Go back to where the last jump began"}},
        {run_forward, {"forward", "", "Go forward again in the jump list"}},
        {NULL},
    };
    shell_register(commands);
}
