/* For tables of nodes: two are alike if inference cannot tell them apart, and their results have
 * the same types. */
#pragma once

#include <glib.h>

guint likeness_hash(const void *key);
gboolean likeness_equal(const void *a, const void *b);
