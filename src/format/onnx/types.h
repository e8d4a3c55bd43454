/* TypeProto, and the ranges of its symbols. */
#pragma once

#include "format/onnx/message.h"
#include "ir/model.h"

const Type *onnx_read_type(Wire *wire, Span span);
/* The same, where it is a contract, and so a dim's name is only a name. */
const Type *onnx_read_input_type(Wire *wire, Span span);
/* False for a type that says nothing which ONNX could store. */
bool onnx_can_write_type(const Type *type);
/* What `original` says beside kind, dtype and sizes is kept. */
Message *onnx_write_type(Wire *wire, Span original, const Type *type);

/* ONNX has no place for ranges, so each is an entry of the model's metadata. */
bool onnx_is_range_entry(Wire *wire, Span entry);
void onnx_read_range(Wire *wire, Span entry, Program *program);
/* Appends those that say more than that the symbol is a size. */
void onnx_write_ranges(Message *model, const Ranges *ranges);
