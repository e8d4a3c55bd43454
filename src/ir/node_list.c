/* A graph's list of nodes. Each has an order number, so that "before" is one comparison. */
#include "ir/internal.h"

#define ORDER_STEP (UINT64_C(1) << 32)

static uint64_t order_below(const Node *node) {
    return node->previous ? node->previous->order : 0;
}

/* Widens a window around the node until its numbers are sparse enough, and spreads them evenly.
 * A wider window must be sparser, which makes the cost logarithmic on average. */
static void renumber_around(Node *node) {
    Node *first = node, *last = node;
    uint64_t count = 1;
    while ((last->next->order - order_below(first)) / (count + 1) <= count) {
        for (uint64_t widen = count; widen > 0; widen--) {
            if (first->previous) {
                first = first->previous;
                count++;
            }
            if (last->next->next) {
                last = last->next;
                count++;
            }
        }
    }
    uint64_t step = (last->next->order - order_below(first)) / (count + 1);
    for (Node *each = first; each != last->next; each = each->next)
        each->order = order_below(each) + step;
}

void list_link(Node *node, Node *before) {
    Graph *graph = node->graph;
    node->previous = before->previous;
    node->next = before;
    *(before->previous ? &before->previous->next : &graph->first) = node;
    before->previous = node;
    node->linked = true;
    graph->n_nodes++;
    graph->n_owners += node->n_bodies > 0;
    if (node->kind == NODE_PLACEHOLDER && before->kind != NODE_PLACEHOLDER)
        graph->last_placeholder = node;

    uint64_t gap = before->order - order_below(node);
    if (gap < 2)
        renumber_around(node);
    else
        node->order = order_below(node) + MIN(gap / 2, ORDER_STEP);
}

/* The node keeps its own links, which lead a cursor on it back into the list. */
void list_unlink(Node *node) {
    Graph *graph = node->graph;
    *(node->previous ? &node->previous->next : &graph->first) = node->next;
    node->next->previous = node->previous;
    node->linked = false;
    graph->n_nodes--;
    graph->n_owners -= node->n_bodies > 0;
    if (graph->last_placeholder != node)
        return;
    Node *earlier = node->previous;
    while (earlier && earlier->kind != NODE_PLACEHOLDER)
        earlier = earlier->previous;
    graph->last_placeholder = earlier;
}
