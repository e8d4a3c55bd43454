AM_CPPFLAGS = -I$(srcdir)/src -I$(builddir)/src -D_GNU_SOURCE -DPKGDATADIR='"$(pkgdatadir)"' \
	$(GLIB_CFLAGS) $(CURSES_CFLAGS) $(GRAPHVIZ_CFLAGS) $(LUA_CFLAGS) $(ZIP_CFLAGS) \
	$(YAJL_CFLAGS) $(CMOCKA_CFLAGS)
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-missing-field-initializers
# Hidden, or a newer cgraph would call our functions in place of its own of the same names.
AM_CFLAGS = -std=c11 -fvisibility=hidden $(WARNINGS) $(WERROR)
ARFLAGS = cr
LIBRARIES_USED = $(GLIB_LIBS) $(CURSES_LIBS) $(GRAPHVIZ_LIBS) $(LUA_LIBS) $(ZIP_LIBS) $(YAJL_LIBS)

bin_PROGRAMS = dimscope
dimscope_SOURCES = src/main.c
dimscope_LDADD = libdimscope.a $(LIBRARIES_USED)
# It holds the data folder's path, which changes with the prefix.
$(dimscope_OBJECTS): Makefile

# Everything but main, so that the tests link the same objects.
noinst_LIBRARIES = libdimscope.a
libdimscope_a_SOURCES = \
	src/base/error.c src/base/error.h \
	src/base/file.c src/base/file.h \
	src/base/intern.c src/base/intern.h \
	src/base/nearest.c src/base/nearest.h \
	src/base/printable.c src/base/printable.h \
	src/base/progress.c src/base/progress.h \
	src/base/source.c src/base/source.h \
	src/shape/layout.c src/shape/layout.h \
	src/shape/range.c src/shape/range.h \
	src/shape/range_bounds.c \
	src/shape/range_decide.c \
	src/shape/range_internal.h \
	src/shape/sym.h \
	src/shape/sym_evaluate.c \
	src/shape/sym_functions.c \
	src/shape/sym_intern.c \
	src/shape/sym_internal.h \
	src/shape/sym_parse.c \
	src/shape/sym_polynomial.c \
	src/shape/sym_print.c \
	src/ir/arg.c src/ir/arg.h \
	src/ir/changes.c src/ir/changes.h \
	src/ir/dialect.h \
	src/ir/dtype.c src/ir/dtype.h \
	src/ir/dtype_codec.c \
	src/ir/edit.c src/ir/edit.h \
	src/ir/graph.c src/ir/graph.h \
	src/ir/internal.h \
	src/ir/journal.c src/ir/journal.h \
	src/ir/model.c src/ir/model.h \
	src/ir/model_memory.c \
	src/ir/names.c \
	src/ir/node_list.c \
	src/ir/quant.c src/ir/quant.h \
	src/ir/replay.c \
	src/ir/type.c src/ir/type.h \
	src/ir/type_limits.c src/ir/type_limits.h \
	src/ir/type_print.c \
	src/ir/verify.c src/ir/verify.h \
	src/ir/weights/storage.c src/ir/weights/storage.h \
	src/ir/weights/tensor.c src/ir/weights/tensor.h \
	src/ops/axis_map.h \
	src/ops/build.c src/ops/build.h \
	src/ops/build_size.c \
	src/ops/create.c src/ops/create.h \
	src/ops/dialect.c src/ops/dialect.h \
	src/ops/infer.c src/ops/infer.h \
	src/ops/propagate.c src/ops/propagate.h \
	src/ops/propagate_all.c \
	src/ops/quantization.c src/ops/quantization.h \
	src/ops/record.h \
	src/ops/reinfer.c src/ops/reinfer.h \
	src/ops/roles.c src/ops/roles.h \
	src/ops/runtime.c src/ops/runtime.h \
	src/ops/schema.c src/ops/schema.h \
	src/ops/shapes.c src/ops/shapes.h \
	src/ops/size_tensors.h \
	src/ops/sizing.c src/ops/sizing.h \
	src/ops/aten/aten.h \
	src/ops/aten/build.c \
	src/ops/aten/build_bodies.c \
	src/ops/aten/dialect.c \
	src/ops/aten/meta.h \
	src/ops/aten/meta_new.c \
	src/ops/aten/meta_view.c \
	src/ops/aten/name.c src/ops/aten/name.h \
	src/ops/aten/op.c src/ops/aten/op.h \
	src/ops/aten/promote.c src/ops/aten/promote.h \
	src/ops/aten/roles.c \
	src/ops/aten/schemas.c \
	src/ops/aten/shader.c \
	src/ops/aten/sizing.c \
	src/ops/aten/variants.h \
	src/ops/aten/rules/attention.c \
	src/ops/aten/rules/control.c \
	src/ops/aten/rules/convolution.c \
	src/ops/aten/rules/copy.c \
	src/ops/aten/rules/einsum.c \
	src/ops/aten/rules/factory.c \
	src/ops/aten/rules/fft.c \
	src/ops/aten/rules/index.c \
	src/ops/aten/rules/join.c \
	src/ops/aten/rules/matmul.c \
	src/ops/aten/rules/norm.c \
	src/ops/aten/rules/pointwise.c \
	src/ops/aten/rules/quantize.c \
	src/ops/aten/rules/recurrent.c \
	src/ops/aten/rules/reduce.c \
	src/ops/aten/rules/resample.c \
	src/ops/aten/rules/reshape.c \
	src/ops/aten/rules/rules.h \
	src/ops/aten/rules/scalar.c \
	src/ops/aten/rules/split.c \
	src/ops/aten/rules/view.c \
	src/ops/axes/axis_map.c \
	src/ops/axes/turn.c \
	src/ops/evaluate/evaluate.c src/ops/evaluate/evaluate.h \
	src/ops/evaluate/formula.c src/ops/evaluate/formula.h \
	src/ops/evaluate/job.h \
	src/ops/evaluate/moves.c \
	src/ops/onnx/build.c src/ops/onnx/build.h \
	src/ops/onnx/checker.h \
	src/ops/onnx/content.c src/ops/onnx/content.h \
	src/ops/onnx/dialect.c \
	src/ops/onnx/evaluate.c \
	src/ops/onnx/roles.c \
	src/ops/onnx/schemas.c \
	src/ops/onnx/signature.c src/ops/onnx/signature.h \
	src/ops/onnx/site.c src/ops/onnx/site.h \
	src/ops/onnx/size_tensors.c \
	src/ops/onnx/sizing.c \
	src/ops/onnx/rules/attention.c \
	src/ops/onnx/rules/control.c \
	src/ops/onnx/rules/image.c \
	src/ops/onnx/rules/index.c \
	src/ops/onnx/rules/linear.c \
	src/ops/onnx/rules/pointwise.c \
	src/ops/onnx/rules/reduce.c \
	src/ops/onnx/rules/reshape.c \
	src/ops/onnx/rules/rules.h \
	src/ops/onnx/rules/sequence.c \
	src/ops/onnx/rules/slice.c \
	src/ops/onnx/rules/source.c \
	src/ops/onnx/rules/window.c \
	src/ops/tosa/dialect.c \
	src/ops/vulkan/dialect.c \
	src/ops/xnnpack/dialect.c \
	src/analysis/aliases.c src/analysis/aliases.h \
	src/analysis/bytes.c src/analysis/bytes.h \
	src/analysis/constants.c src/analysis/constants.h \
	src/analysis/fields.c src/analysis/fields.h \
	src/analysis/filter.c src/analysis/filter.h \
	src/analysis/lifetimes.c src/analysis/lifetimes.h \
	src/analysis/liveness.c src/analysis/liveness.h \
	src/analysis/measure.c src/analysis/measure.h \
	src/analysis/memory.c src/analysis/memory.h \
	src/analysis/named_sizes.c src/analysis/named_sizes.h \
	src/analysis/outline.c src/analysis/outline.h \
	src/analysis/partitions.c src/analysis/partitions.h \
	src/analysis/reach.c src/analysis/reach.h \
	src/analysis/statistics.c src/analysis/statistics.h \
	src/analysis/uniform.c src/analysis/uniform.h \
	src/analysis/cost/cost.c src/analysis/cost/cost.h \
	src/analysis/cost/macs.c src/analysis/cost/macs.h \
	src/analysis/cost/precision.c src/analysis/cost/precision.h \
	src/analysis/cost/profile.h \
	src/analysis/diff/diff.c src/analysis/diff/diff.h \
	src/analysis/diff/diff_models.c \
	src/analysis/diff/diff_step.c \
	src/analysis/diff/diff_symbols.c src/analysis/diff/diff_symbols.h \
	src/analysis/diff/diff_values.c src/analysis/diff/diff_values.h \
	src/analysis/diff/difference.c src/analysis/diff/difference.h \
	src/analysis/diff/match.c src/analysis/diff/match.h \
	src/analysis/diff/match_keys.c src/analysis/diff/match_keys.h \
	src/analysis/layout/axes.c src/analysis/layout/axes.h \
	src/analysis/layout/origin.c src/analysis/layout/origin.h \
	src/analysis/layout/strides.c src/analysis/layout/strides.h \
	src/analysis/layout/waste.c src/analysis/layout/waste.h \
	src/analysis/sizes/demands.c src/analysis/sizes/demands.h \
	src/analysis/sizes/doomed.c src/analysis/sizes/doomed.h \
	src/analysis/sizes/loader.c src/analysis/sizes/loader.h \
	src/analysis/sizes/rows.c src/analysis/sizes/rows.h \
	src/analysis/sizes/unsure.c src/analysis/sizes/unsure.h \
	src/target/patterns.c src/target/patterns.h \
	src/target/target.c src/target/target.h \
	src/target/executorch/constants.c \
	src/target/executorch/kernel_call.c src/target/executorch/kernel_call.h \
	src/target/executorch/lowering.c src/target/executorch/lowering.h \
	src/target/executorch/lowering_state.h \
	src/target/executorch/op_table.c src/target/executorch/op_table.h \
	src/target/executorch/prediction.c \
	src/target/executorch/release.c src/target/executorch/release.h \
	src/target/executorch/settle.c src/target/executorch/settle.h \
	src/target/executorch/support.c src/target/executorch/support.h \
	src/target/executorch/memory/in_place.c src/target/executorch/memory/in_place.h \
	src/target/executorch/memory/order.c \
	src/target/executorch/memory/overlap.c src/target/executorch/memory/overlap.h \
	src/target/executorch/memory/pack.c src/target/executorch/memory/pack.h \
	src/target/executorch/memory/plan.c src/target/executorch/memory/plan.h \
	src/target/onnxruntime/refusals.c src/target/onnxruntime/refusals.h \
	src/format/format.c src/format/format.h \
	src/format/npy.c src/format/npy.h \
	src/format/output.c src/format/output.h \
	src/format/delegates/body.c src/format/delegates/body.h \
	src/format/delegates/delegates.h \
	src/format/delegates/tosa.c \
	src/format/delegates/vela.c \
	src/format/delegates/vulkan.c \
	src/format/delegates/xnnpack.c \
	src/format/delegates/xnnpack_nibbles.c \
	src/format/flatbuffers/flat.c src/format/flatbuffers/flat.h \
	src/format/flatbuffers/rope.c src/format/flatbuffers/rope.h \
	src/format/flatbuffers/tree.c src/format/flatbuffers/tree.h \
	src/format/onnx/can_save.c \
	src/format/onnx/external.c src/format/onnx/external.h \
	src/format/onnx/message.c src/format/onnx/message.h \
	src/format/onnx/onnx.h \
	src/format/onnx/proto.h \
	src/format/onnx/read.c \
	src/format/onnx/read_graph.c \
	src/format/onnx/read_modules.c \
	src/format/onnx/read_node.c \
	src/format/onnx/read_order.c \
	src/format/onnx/reader.h \
	src/format/onnx/records.h \
	src/format/onnx/tensors.c src/format/onnx/tensors.h \
	src/format/onnx/types.c src/format/onnx/types.h \
	src/format/onnx/write.c \
	src/format/onnx/write_graph.c \
	src/format/onnx/write_node.c \
	src/format/onnx/write_outputs.c \
	src/format/onnx/writer.h \
	src/format/profile/etdump.c \
	src/format/profile/etrecord.c \
	src/format/profile/onnxruntime.c \
	src/format/profile/profile.c src/format/profile/profile.h \
	src/format/profile/samples.h \
	src/format/protobuf/wire.c src/format/protobuf/wire.h \
	src/format/pt2/archive.c src/format/pt2/archive.h \
	src/format/pt2/archive_write.c \
	src/format/pt2/codes.c src/format/pt2/codes.h \
	src/format/pt2/guards.c src/format/pt2/guards.h \
	src/format/pt2/hints.c src/format/pt2/hints.h \
	src/format/pt2/interface.c src/format/pt2/interface.h \
	src/format/pt2/loadable.c src/format/pt2/loadable.h \
	src/format/pt2/pt2.h \
	src/format/pt2/records.h \
	src/format/pt2/sympy.c src/format/pt2/sympy.h \
	src/format/pt2/read/arg.c \
	src/format/pt2/read/calls.c \
	src/format/pt2/read/graph.c \
	src/format/pt2/read/metadata.c \
	src/format/pt2/read/node.c \
	src/format/pt2/read/program.c src/format/pt2/read/program.h \
	src/format/pt2/read/pull.c src/format/pt2/read/pull.h \
	src/format/pt2/read/read.c \
	src/format/pt2/read/reader.h \
	src/format/pt2/read/signature.c \
	src/format/pt2/read/type.c \
	src/format/pt2/read/weights.c \
	src/format/pt2/write/arg.c \
	src/format/pt2/write/calls.c \
	src/format/pt2/write/emit.c src/format/pt2/write/emit.h \
	src/format/pt2/write/graph.c \
	src/format/pt2/write/node.c \
	src/format/pt2/write/ranges.c \
	src/format/pt2/write/signature.c \
	src/format/pt2/write/type.c \
	src/format/pt2/write/weights.c \
	src/format/pt2/write/write.c \
	src/format/pt2/write/writer.h \
	src/format/pte/container.c \
	src/format/pte/data.c \
	src/format/pte/delegate.c \
	src/format/pte/instructions.c \
	src/format/pte/pte.c src/format/pte/pte.h \
	src/format/pte/reader.h \
	src/format/pte/records.h \
	src/format/pte/schema.c src/format/pte/schema.h \
	src/format/pte/types.c \
	src/format/pte/values.c \
	src/format/pte/write/method.c \
	src/format/pte/write/save.c \
	src/format/pte/write/weights.c \
	src/format/pte/write/writer.h \
	src/format/text/read.c src/format/text/read.h \
	src/format/text/read_arg.c \
	src/format/text/read_node.c \
	src/format/text/read_type.c \
	src/format/text/read_values.c \
	src/format/text/scan.c src/format/text/scan.h \
	src/format/text/syntax.c src/format/text/syntax.h \
	src/format/text/text.h \
	src/format/text/write.c src/format/text/write.h \
	src/format/text/write_node.c \
	src/format/text/write_parts.c \
	src/pass/context.c src/pass/context.h \
	src/pass/extract.c \
	src/pass/notes.c src/pass/notes.h \
	src/pass/options.c src/pass/options.h \
	src/pass/pass.h \
	src/pass/registry.c src/pass/registry.h \
	src/pass/runner.c src/pass/runner.h \
	src/pass/simplify.c \
	src/pass/unlock.c src/pass/unlock.h \
	src/pass/cleanup/cse.c \
	src/pass/cleanup/dce.c \
	src/pass/cleanup/fold_branches.c \
	src/pass/cleanup/fold_constants.c \
	src/pass/cleanup/fold_shapes.c \
	src/pass/cleanup/merge_sizes.c \
	src/pass/cleanup/prune_empty_cat.c \
	src/pass/cleanup/remove_noops.c \
	src/pass/cleanup/replace_empty_with_full.c \
	src/pass/cleanup/reshapes.c \
	src/pass/cleanup/shorten_chains.c \
	src/pass/dims/batch_vote.c src/pass/dims/batch_vote.h \
	src/pass/dims/companions.c \
	src/pass/dims/detect_dynamic_dims.c \
	src/pass/dims/fit_range.c src/pass/dims/fit_range.h \
	src/pass/dims/free_dims.c src/pass/dims/free_dims.h \
	src/pass/dims/freeze_defaults.c \
	src/pass/dims/infer_shapes.c \
	src/pass/dims/known_sizes.c src/pass/dims/known_sizes.h \
	src/pass/dims/planner.h \
	src/pass/dims/reshape_flow.c src/pass/dims/reshape_flow.h \
	src/pass/dims/samples.c src/pass/dims/samples.h \
	src/pass/dims/set_dim.c \
	src/pass/dims/size_plan.c src/pass/dims/size_plan.h \
	src/pass/dims/stated_sizes.c \
	src/pass/dims/symbols.c src/pass/dims/symbols.h \
	src/pass/dims/unknowns.c src/pass/dims/unknowns.h \
	src/pass/layout/canonicalize_strides.c \
	src/pass/layout/channels_last.c \
	src/pass/layout/copier.c src/pass/layout/copier.h \
	src/pass/layout/copy_plan.c src/pass/layout/copy_plan.h \
	src/pass/layout/fold_constant_layouts.c \
	src/pass/layout/fuse_permutes.c \
	src/pass/layout/grid_sampler_to_nhwc.c \
	src/pass/layout/legalize_dim_order.c \
	src/pass/layout/min_cut.c src/pass/layout/min_cut.h \
	src/pass/layout/normalize_constant_dim_order.c \
	src/pass/layout/permute_region.c src/pass/layout/permute_region.h \
	src/pass/layout/region.h \
	src/pass/layout/region_apply.c \
	src/pass/layout/restride.c src/pass/layout/restride.h \
	src/pass/pte/methods.c \
	src/pass/pte/plan_memory.c \
	src/pass/support/cut.c src/pass/support/cut.h \
	src/pass/support/replace.c src/pass/support/replace.h \
	src/pass/support/shader_attributes.c src/pass/support/shader_attributes.h \
	src/check/check.h \
	src/check/registry.c \
	src/check/rules.h \
	src/check/runner.c \
	src/check/wording.c \
	src/check/rules/always_empty.c \
	src/check/rules/buffer_state.c \
	src/check/rules/cancelling_permutes.c \
	src/check/rules/constant_dim_order.c \
	src/check/rules/dead_code.c \
	src/check/rules/dim_order.c \
	src/check/rules/frozen_dim.c \
	src/check/rules/grid_sampler_layout.c \
	src/check/rules/idle_partition.c \
	src/check/rules/input_contract.c \
	src/check/rules/invalid_strides.c \
	src/check/rules/kernels.c \
	src/check/rules/memory_overlap.c \
	src/check/rules/not_checked.c \
	src/check/rules/only_constant_empty.c \
	src/check/rules/onnxruntime.c \
	src/check/rules/quantization.c \
	src/check/rules/repeated_work.c \
	src/check/rules/size_one_dims.c \
	src/check/rules/stored_shape.c \
	src/check/rules/unbounded_symbol.c \
	src/check/support/likeness.c src/check/support/likeness.h \
	src/check/support/offer.c src/check/support/offer.h \
	src/draw/contrast.c src/draw/contrast.h \
	src/draw/dot.c src/draw/dot.h \
	src/draw/export.c src/draw/export.h \
	src/draw/grid.c src/draw/grid.h \
	src/draw/job.c src/draw/job.h \
	src/draw/label.c src/draw/label.h \
	src/draw/memory_chart.c src/draw/memory_chart.h \
	src/draw/overview.c src/draw/overview.h \
	src/draw/route.c src/draw/route.h \
	src/draw/scene.c src/draw/scene.h \
	src/draw/scope.c src/draw/scope.h \
	src/draw/sketch.c src/draw/sketch.h \
	src/draw/wrap.c src/draw/wrap.h \
	src/command/command.c src/command/command.h \
	src/command/complete.c \
	src/command/hand_edit.c src/command/hand_edit.h \
	src/command/keymap.c src/command/keymap.h \
	src/command/recipe.c src/command/recipe.h \
	src/command/session.c src/command/session.h \
	src/command/session_files.h \
	src/command/step_diff.c src/command/step_diff.h \
	src/command/words.c src/command/words.h \
	src/command/bridge/bridge.c src/command/bridge/bridge.h \
	src/command/bridge/compare.c src/command/bridge/compare.h \
	src/command/bridge/compare_report.c \
	src/command/bridge/layers.c src/command/bridge/layers.h \
	src/command/bridge/lower.c src/command/bridge/lower.h \
	src/command/bridge/trials.c src/command/bridge/trials.h \
	src/command/families/call_commands.c \
	src/command/families/check_commands.c \
	src/command/families/draw_commands.c src/command/families/draw_commands.h \
	src/command/families/families.c src/command/families/families.h \
	src/command/families/graph_commands.c \
	src/command/families/measure_commands.c \
	src/command/families/session_commands.c \
	src/command/families/weight_commands.c \
	src/script/bindings.h \
	src/script/convert.h \
	src/script/convert_arg.c \
	src/script/convert_type.c \
	src/script/extension.c src/script/extension.h \
	src/script/handle.c src/script/handle.h \
	src/script/runtime.c src/script/runtime.h \
	src/script/script.c src/script/script.h \
	src/script/sharing.c src/script/sharing.h \
	src/script/trail.c src/script/trail.h \
	src/script/bind/args.c \
	src/script/bind/build.c \
	src/script/bind/command.c \
	src/script/bind/edit.c \
	src/script/bind/graph.c \
	src/script/bind/node.c \
	src/script/bind/output.c \
	src/script/bind/pass.c \
	src/script/bind/roles.c \
	src/script/bind/rule.c \
	src/script/bind/sym.c \
	src/script/bind/tensor.c \
	src/script/bind/value.c \
	src/ui/screen.c src/ui/screen.h \
	src/ui/ui.c src/ui/ui.h \
	src/ui/parts/detail.c src/ui/parts/detail.h \
	src/ui/parts/keys.c src/ui/parts/keys.h \
	src/ui/parts/list.c src/ui/parts/list.h \
	src/ui/parts/menu.c src/ui/parts/menu.h \
	src/ui/parts/pager.c src/ui/parts/pager.h \
	src/ui/parts/places.c src/ui/parts/places.h \
	src/ui/parts/prompt.c src/ui/parts/prompt.h \
	src/ui/parts/readings.c src/ui/parts/readings.h \
	src/ui/parts/row.c src/ui/parts/row.h \
	src/ui/parts/shell.c src/ui/parts/shell.h \
	src/ui/parts/survey.c src/ui/parts/survey.h \
	src/ui/parts/view.c src/ui/parts/view.h \
	src/ui/terminal/line.c src/ui/terminal/line.h \
	src/ui/terminal/style.c src/ui/terminal/style.h \
	src/ui/terminal/surface.c src/ui/terminal/surface.h \
	src/ui/terminal/terminal.c src/ui/terminal/terminal.h \
	src/ui/views/cost.c \
	src/ui/views/findings.c \
	src/ui/views/general.c \
	src/ui/views/help.c \
	src/ui/views/history.c \
	src/ui/views/memory.c \
	src/ui/views/overview.c \
	src/ui/views/partitions.c \
	src/ui/views/picker.c src/ui/views/picker.h \
	src/ui/views/pipeline.c \
	src/ui/views/review.c src/ui/views/review.h \
	src/ui/views/stages.c src/ui/views/stages.h \
	src/ui/views/symbols.c \
	src/ui/views/values.c \
	src/ui/views/views.h \
	src/ui/views/drawing/canvas.c src/ui/views/drawing/canvas.h \
	src/ui/views/drawing/change_view.c src/ui/views/drawing/change_view.h \
	src/ui/views/drawing/commands.c \
	src/ui/views/drawing/drawing_view.c src/ui/views/drawing/drawing_view.h \
	src/ui/views/listing/commands.c \
	src/ui/views/listing/folds.c src/ui/views/listing/folds.h \
	src/ui/views/listing/listing.c src/ui/views/listing/listing.h \
	src/cli/check.c \
	src/cli/cli.c src/cli/cli.h \
	src/cli/compare.c \
	src/cli/cost.c \
	src/cli/diff.c \
	src/cli/dispatch.c src/cli/dispatch.h \
	src/cli/dot.c \
	src/cli/info.c \
	src/cli/json.c src/cli/json.h \
	src/cli/lower.c \
	src/cli/memory.c \
	src/cli/partitions.c \
	src/cli/passes.c \
	src/cli/rules.c \
	src/cli/run.c \
	src/cli/strides.c \
	src/cli/table.c src/cli/table.h \
	src/cli/tensors.c \
	src/cli/view.c

# Tables that are compiled in: each line of a .tsv becomes one C string of its .inc.
TABLES = \
	src/ops/aten/operators.tsv \
	src/ops/aten/schemas.tsv \
	src/ops/onnx/operators.tsv \
	src/ops/onnx/schemas.tsv \
	src/ops/signatures.tsv \
	src/ops/tosa/operators.tsv \
	src/ops/vulkan/operators.tsv \
	src/ops/xnnpack/operators.tsv \
	src/target/executorch/1.5/decompositions.tsv \
	src/target/executorch/1.5/kernels.tsv \
	src/target/executorch/1.6/decompositions.tsv \
	src/target/executorch/1.6/exporter.tsv \
	src/target/executorch/1.6/in_place.tsv \
	src/target/executorch/1.6/kernels.tsv \
	src/target/executorch/1.6/needs.tsv \
	src/target/executorch/1.6/refusals.tsv \
	src/target/executorch/backends.tsv \
	src/target/onnxruntime/support.tsv

BUILT_SOURCES = $(TABLES:.tsv=.inc)
CLEANFILES = $(BUILT_SOURCES)
TO_C = $(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $(srcdir)/scripts/table_to_c.awk
SUFFIXES = .tsv .inc
.tsv.inc:
	$(TO_C) $< >$@

nobase_dist_pkgdata_DATA = \
	demo/demo.pt2 \
	lua/dimscope/commands.lua \
	lua/dimscope/fields.lua \
	lua/dimscope/init.lua \
	lua/dimscope/loader.lua \
	lua/dimscope/pattern.lua \
	lua/dimscope/show.lua \
	lua/dimscope/spelling.lua \
	lua/dimscope/terminal.lua \
	lua/drawing_keys.lua \
	lua/keys.lua \
	lua/meta/dimscope.lua \
	plugins/double_precision.lua \
	plugins/fold_batch_norm.lua \
	plugins/fuse_conv_gemm.lua \
	plugins/fuse_layers.lua \
	plugins/fuse_linear.lua \
	plugins/fuse_silu.lua \
	plugins/largest_activations.lua \
	plugins/merge_slices.lua \
	plugins/remove_asserts.lua \
	plugins/replace_empty_with_full.lua \
	python/bridge.py \
	python/dimscope_bridge/__init__.py \
	python/dimscope_bridge/compare.py \
	python/dimscope_bridge/inputs.py \
	python/dimscope_bridge/lower.py \
	python/dimscope_bridge/metrics.py \
	python/dimscope_bridge/protocol.py \
	python/dimscope_bridge/pytorch.py \
	python/dimscope_bridge/run_onnx.py \
	python/dimscope_bridge/run_pt2.py \
	python/dimscope_bridge/run_pte.py \
	python/dimscope_bridge/runner.py

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = completion/bash/dimscope
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = completion/zsh/_dimscope

dist_man_MANS = \
	man/dimscope-lua.3 \
	man/dimscope-text.5 \
	man/dimscope.1

nobase_dist_doc_DATA = \
	README.md \
	docs/architecture.md \
	docs/check.md \
	docs/deployed.md \
	docs/formats/onnx.md \
	docs/formats/pt2.md \
	docs/formats/pte.md \
	docs/inference.md \
	docs/jobs.md \
	docs/limits.md \
	docs/lua.md \
	docs/overview.png \
	docs/passes.md \
	docs/performance.md \
	docs/tutorial.md

# The program finds these beside itself before it is installed.
DATA_FOLDERS = lua plugins python demo
all-local:
	@for folder in $(DATA_FOLDERS); do test -e $$folder || $(LN_S) $(srcdir)/$$folder $$folder; done
clean-local:
	@for folder in $(DATA_FOLDERS); do test ! -L $$folder || rm $$folder; done

check_PROGRAMS = \
	tests/unit/test_aten_infer \
	tests/unit/test_axes \
	tests/unit/test_bad_input \
	tests/unit/test_diff \
	tests/unit/test_dynamic_dims \
	tests/unit/test_grid \
	tests/unit/test_job \
	tests/unit/test_journal \
	tests/unit/test_layout \
	tests/unit/test_manual_keys \
	tests/unit/test_memory_plan \
	tests/unit/test_min_cut \
	tests/unit/test_onnx_inference \
	tests/unit/test_origin \
	tests/unit/test_overview \
	tests/unit/test_pass_clean_ups \
	tests/unit/test_pass_dead_code \
	tests/unit/test_pass_extract \
	tests/unit/test_pass_layouts \
	tests/unit/test_pass_simplify \
	tests/unit/test_patterns \
	tests/unit/test_pt2_json \
	tests/unit/test_pte_damage \
	tests/unit/test_records \
	tests/unit/test_roles \
	tests/unit/test_runner \
	tests/unit/test_saving \
	tests/unit/test_schema \
	tests/unit/test_script \
	tests/unit/test_sym \
	tests/unit/test_tensor \
	tests/unit/test_text

check_LIBRARIES = libfuzz.a libsupport.a
libfuzz_a_SOURCES = \
	tests/fuzz/commands.c \
	tests/fuzz/exercise.c \
	tests/fuzz/files.c \
	tests/fuzz/fuzz.h \
	tests/fuzz/parts.h \
	tests/fuzz/pt2.c \
	tests/fuzz/sym.c \
	tests/fuzz/targets.c
libsupport_a_SOURCES = \
	tests/unit/support/as_text.c tests/unit/support/as_text.h \
	tests/unit/support/rewrites.c tests/unit/support/rewrites.h \
	tests/unit/support/support.c tests/unit/support/support.h \
	tests/unit/support/table.c tests/unit/support/table.h

LDADD = libfuzz.a libsupport.a libdimscope.a $(LIBRARIES_USED) $(CMOCKA_LIBS)
TESTS = $(check_PROGRAMS)
AM_TESTS_ENVIRONMENT = export DIMSCOPE_SOURCE='$(abs_srcdir)';

# The tests that drive the program itself.
check-local: dimscope
	DIMSCOPE='$(abs_builddir)/dimscope' PYTHONDONTWRITEBYTECODE=1 $(PYTEST) -q $(srcdir)/tests

EXTRA_PROGRAMS = tests/bench/measure
tests_bench_measure_LDADD = libdimscope.a $(LIBRARIES_USED)
CLEANFILES += $(EXTRA_PROGRAMS)

.PHONY: bench
bench: dimscope tests/bench/measure
	DIMSCOPE='$(abs_builddir)/dimscope' PYTHONDONTWRITEBYTECODE=1 \
		python3 $(srcdir)/tests/bench/bench.py tests/bench/measure $(BENCH_FLAGS)

EXTRA_DIST = $(TABLES) quickstart scripts \
	$(srcdir)/tests/*.py tests/pytest.ini $(srcdir)/tests/bench/*.py \
	tests/fuzz/build.mk tests/fuzz/dictionaries tests/fuzz/engine tests/fuzz/findings tests/fuzz/run \
	tests/cli tests/fixtures tests/interop tests/lua tests/screen
