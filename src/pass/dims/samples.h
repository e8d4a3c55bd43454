/* A second set of input shapes, as typed: `8x13,8x3`, `8,13;8,3` or `ids:8x3`. */
#pragma once

#include "ir/model.h"

/* Gives the sizes of each input; one that a list by name leaves out has rank -1. */
bool samples_parse(const char *text, const GPtrArray *inputs, Geometry *shapes, GError **error);
