/* The tables of program.fbs, flat_tensor.fbs and bundled_program_schema.fbs, field by field. */
#include "format/pte/schema.h"

// clang-format off
#define NUMBER(width) {TREE_NUMBER, width, NULL}
#define NUMBERS(width) {TREE_NUMBERS, width, NULL}
#define STRING {TREE_STRING, 1, NULL}
#define BLOB {TREE_BLOB, 1, NULL}
#define ONE(type) {TREE_TABLE, 0, &(type)}
#define MANY(type) {TREE_TABLES, 0, &(type)}
#define UNION(types) NUMBER(1), {TREE_UNION, G_N_ELEMENTS(types), types}
#define TABLE(name, ...) \
    {name, sizeof((TreeFieldType[]){__VA_ARGS__}) / sizeof(TreeFieldType), (const TreeFieldType[]){__VA_ARGS__}}

static const TreeType allocation = TABLE("AllocationDetails", NUMBER(4), NUMBER(4), NUMBER(4));
static const TreeType extra =
    TABLE("ExtraTensorInfo", NUMBER(8), STRING, NUMBER(1), NUMBER(1), NUMBER(1));
static const TreeType values[] = {
    {"Null", 0, NULL},
    TABLE("Int", NUMBER(8)),
    TABLE("Bool", NUMBER(1)),
    TABLE("Double", NUMBER(8)),
    TABLE("Tensor", NUMBER(1), NUMBER(4), NUMBERS(4), NUMBERS(1), NUMBER(1), NUMBER(4),
          ONE(allocation), NUMBER(1), NUMBER(1), ONE(extra)),
    TABLE("String", STRING),
    TABLE("IntList", NUMBERS(8)),
    TABLE("DoubleList", NUMBERS(8)),
    TABLE("BoolList", NUMBERS(1)),
    TABLE("TensorList", NUMBERS(4)),
    TABLE("OptionalTensorList", NUMBERS(4)),
};
static const TreeType value = TABLE("EValue", UNION(values));

static const TreeType scratch = TABLE("DelegateScratch", ONE(allocation), NUMBER(8));
static const TreeType calls[] = {
    TABLE("KernelCall", NUMBER(4), NUMBERS(4)),
    TABLE("DelegateCall", NUMBER(4), NUMBERS(4), MANY(scratch)),
    TABLE("MoveCall", NUMBER(4), NUMBER(4)),
    TABLE("JumpFalseCall", NUMBER(4), NUMBER(4)),
    TABLE("FreeCall", NUMBER(4)),
};
static const TreeType instruction = TABLE("Instruction", UNION(calls));
static const TreeType frame = TABLE("Frame", STRING, NUMBER(4), STRING, STRING);
static const TreeType frames = TABLE("FrameList", MANY(frame));
static const TreeType chain =
    TABLE("Chain", NUMBERS(4), NUMBERS(4), MANY(instruction), MANY(frames));

static const TreeType containers = TABLE("ContainerMetadata", STRING, STRING);
static const TreeType operator = TABLE("Operator", STRING, STRING);
static const TreeType reference = TABLE("BackendDelegateDataReference", NUMBER(1), NUMBER(4));
static const TreeType spec = TABLE("CompileSpec", STRING, NUMBERS(1));
static const TreeType delegate = TABLE("BackendDelegate", STRING, ONE(reference), MANY(spec));
static const TreeType device = TABLE("NonConstBufferDevice", NUMBER(4), NUMBER(1), NUMBER(1));
static const TreeType plan =
    TABLE("ExecutionPlan", STRING, ONE(containers), MANY(value), NUMBERS(4), NUMBERS(4),
          MANY(chain), MANY(operator), MANY(delegate), NUMBERS(8), MANY(device));

static const TreeType buffer = TABLE("Buffer", BLOB);
static const TreeType inline_data = TABLE("BackendDelegateInlineData", BLOB);
static const TreeType segment = TABLE("DataSegment", NUMBER(8), NUMBER(8));
static const TreeType subsegments = TABLE("SubsegmentOffsets", NUMBER(4), NUMBERS(8));
static const TreeType named = TABLE("NamedData", STRING, NUMBER(4));
const TreeType program_type =
    TABLE("Program", NUMBER(4), MANY(plan), MANY(buffer), MANY(inline_data), MANY(segment),
          ONE(subsegments), MANY(subsegments), MANY(named));

static const TreeType layout = TABLE("TensorLayout", NUMBER(1), NUMBERS(4), NUMBERS(1));
static const TreeType named_tensor = TABLE("NamedData", STRING, NUMBER(4), ONE(layout));
const TreeType data_file_type = TABLE("FlatTensor", NUMBER(4), MANY(segment), MANY(named_tensor));

static const TreeType samples[] = {
    TABLE("Tensor", NUMBER(1), NUMBERS(4), BLOB, NUMBERS(1)),
    TABLE("Int", NUMBER(8)),
    TABLE("Bool", NUMBER(1)),
    TABLE("Double", NUMBER(8)),
};
static const TreeType sample = TABLE("Value", UNION(samples));
static const TreeType test_case = TABLE("BundledMethodTestCase", MANY(sample), MANY(sample));
static const TreeType suite = TABLE("BundledMethodTestSuite", STRING, MANY(test_case));
const TreeType bundle_type = TABLE("BundledProgram", NUMBER(4), MANY(suite), BLOB);
// clang-format on
