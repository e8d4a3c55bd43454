---@meta
-- What is written in C, declared for editors. dimscope-lua(3) is the reference.

---@class Symbolic
---@operator add(Size): Size
---@operator sub(Size): Size
---@operator mul(Size): Size
---@operator idiv(Size): Size
---@operator mod(Size): Size
---@operator pow(Size): Size
---@operator unm: Size

---@alias Size integer|Symbolic
---@alias Type string|Value|{dtype: string, shape: (Size|false)[], strides: Size[]?}
---@alias Args table<string|integer, any>

---@class Tensor
---@field name? string
---@field dtype? string float32 if left out.
---@field shape integer[]
---@field values? (number|boolean)[] Flat, in row-major order.
---@field bytes? string Packed and little-endian, in place of `values`.

---@class PassOption
---@field default? string|number|boolean
---@field type? "bool"|"int"|"float"|"string"|"path"
---@field help? string
---@field required? boolean

---@class Pass
---@field name? string
---@field summary? string
---@field options? table<string, PassOption|string|number|boolean>
---@field visit? "graphs"|"programs"|"once"
---@field cleanup? boolean Its rewrites are declined where they would make lowering worse.
---@field run fun(graph: Graph, options: table<string, any>)

---@class PassResult
---@field changed boolean
---@field added integer
---@field removed integer
---@field modified integer
---@field notes string[]

---@class Finding
---@field message string
---@field severity? "error"|"warning"|"note"
---@field node? Node
---@field tensor? Value
---@field origin? Value
---@field fix? string
---@field fix_pass? string

---@class Rule
---@field name? string
---@field summary? string
---@field check fun(graph: Graph, report: fun(finding: Finding))

---@class Command
---@field name string
---@field summary? string
---@field usage? string
---@field complete? "name"|"path"|"pass"|"operator"|"rule"|"command"|"module"
---@field run fun(graph: Graph, node: Node, words: string[])

---@class Replacement
---@field match string|string[]
---@field where? fun(captures: Captures, root: Node): any
---@field with string|fun(captures: Captures, root: Node): Value|Node

---@class Parameter
---@field name string
---@field required boolean
---@field keyword_only? boolean
---@field written? boolean
---@field default? any

---@class Model
---@field path string
---@field format "pt2"|"pte"|"onnx"|"text"
---@field producer? string
---@field read_only boolean
---@field graphs Graph[]

---@class Quant
---@field scheme "tensor"|"channel"|"group"|"dynamic"
---@field bits integer
---@field scale? number
---@field zero_point? number
---@field axis? integer
---@field group? integer

---@class Partition
---@field node Node
---@field backend string
---@field body? Graph
---@field operators? integer
---@field transposes? integer
---@field conversions? integer
---@field bytes_in integer
---@field bytes_out integer
---@field weight_bytes? integer
---@field scratch_bytes? integer
---@field command_bytes? integer

---@class Graph
---@field name string
---@field path string
---@field dialect "aten"|"edge"|"onnx"|"executorch"
---@field opset? integer
---@field target {runtime: string, backend?: string} As `--target` or the command `target` chose it.
---@field model Model
---@field parent? Graph
---@field owner? Node
---@field nodes Node[]
---@field output Node
---@field inputs Value[]
---@field weights Value[]
---@field outputs Value[]
---@field symbols Symbolic[]
---@field guards string[]
---@field partitions Partition[]
---@field files table<string, string|integer>[] `path`, `size`, and the bytes of each kind
---@field live boolean
local Graph = {}

---Visits, in order, the nodes that are in the graph now and still are when their turn comes.
---@param filter? {op?: string|string[], kind?: string, module?: string, where?: string}
---@return fun(): Node?
function Graph:find_nodes(filter) end

---@param name string
---@return Node?
function Graph:node(name) end

---@param name string
---@return Value?
function Graph:value(name) end

---@param op string
---@return Parameter[]?
function Graph:schema(op) end

---@return Node[] nodes Last first, so that they can be erased in this order.
function Graph:dead_nodes() end

---@param a Size|string
---@param relation? "=="|"~="|"<"|"<="|">"|">="
---@param b? Size
---@return boolean? truth nil if it depends on the inputs.
function Graph:decide(a, relation, b) end

---@param size Size|string
---@return integer? min, integer? max
function Graph:range(size) end

---@param size Size|string
---@return integer?
function Graph:example(size) end

---@param symbol Symbolic|string
---@param min integer
---@param max? integer
---@param example? integer
function Graph:set_range(symbol, min, max, example) end

---@param node Node
---@param op string
---@param args Args
---@param results? {name?: string, type?: Type, types?: Type[]}
---@return Node
function Graph:insert_before(node, op, args, results) end

---@param node Node
---@param op string
---@param args Args
---@param results? {name?: string, type?: Type, types?: Type[]}
---@return Node
function Graph:insert_after(node, op, args, results) end

---@param node Node
function Graph:erase(node) end

---Erases the node if it is unused and has no effects, and then what only it used.
---@param node Node
---@return boolean erased
function Graph:sweep(node) end

---@param node Node
---@param before Node
function Graph:move_before(node, before) end

---@param name string
---@param type Type
---@return Value
function Graph:add_input(name, type) end

---@param tensor Tensor
---@return Value
function Graph:add_constant(tensor) end

---@param values Value[]
function Graph:set_outputs(values) end

---Marks one rewrite, which the user can step through or skip.
---@param node Node
---@param body fun(node: Node)
---@param restrided? Value One whose users may get other strides.
---@return boolean stands
function Graph:rewrite(node, body, restrided) end

---@param before Node
---@param value Value
---@param axes integer[]
---@return Value
function Graph:build_permute(before, value, axes) end

---@param before Node
---@param value Value
---@param shape Size[]
---@return Value
function Graph:build_reshape(before, value, shape) end

---@param before Node
---@param value Value
---@param axis integer
---@param start integer
---@param stop integer
---@return Value
function Graph:build_slice(before, value, axis, start, stop) end

---@param before Node
---@param value Value
---@param axis integer
---@param low integer
---@param high integer
---@return Value
function Graph:build_pad(before, value, axis, low, high) end

---@param before Node
---@param value Value
---@param dim_order? integer[]
---@return Value
function Graph:build_copy(before, value, dim_order) end

---@param before Node
---@param value Value
---@param type Type
---@return Value
function Graph:build_restride(before, value, type) end

---@param before Node
---@param type Type
---@param number number
---@return Value
function Graph:build_fill(before, type, number) end

---@param before Node
---@param shape Size[]
---@return any argument
function Graph:build_shape(before, shape) end

---@class AxisSide
---@field value Value
---@field [integer] integer|false the operator's axis that each dim lies along

---@class AxisMap
---@field operands AxisSide[]
---@field results AxisSide[]
---@field actions ("kept"|"cut"|"spread"|"picked"|"mixed")[]
---@field in_any_order boolean

---@class Node
---@field name string
---@field op string
---@field short_op string
---@field kind "operator"|"placeholder"|"output"
---@field args Args
---@field operands Value[]
---@field result Value
---@field results Value[]
---@field bodies Graph[]
---@field graph Graph
---@field previous? Node
---@field next? Node
---@field module? string
---@field module_class? string
---@field source? string
---@field instruction? string
---@field measures table<string, number|string> What :compare and :lower last found.
---@field text string
---@field has_users boolean
---@field has_effects boolean
---@field is_known boolean
---@field is_random boolean
---@field is_elementwise boolean
---@field axis_map AxisMap?
---@field is_fill boolean
---@field live boolean
local Node = {}

---@param ... string|string[]
---@return boolean
function Node:is(...) end

---@param other Node
---@return boolean
function Node:is_before(other) end

---@param value Value
---@return boolean
function Node:can_use(value) end

---@param value Value
---@return boolean
function Node:writes(value) end

---@return Value? operand, integer[]? axes
function Node:as_permute() end

---@return Value? operand
function Node:as_reshape() end

---@return Value? operand
function Node:as_noop() end

---@return Value[]? parts, integer? axis
function Node:as_concat() end

---@return Value? operand, integer? axis
function Node:as_size_query() end

---@return Value? image, integer? spatial_dims
function Node:as_image() end

---@param old Value
---@param new Value
function Node:replace_input_with(old, new) end

---@param op string
---@param args Args
function Node:set_call(op, args) end

---@class Value
---@field name string
---@field kind "input"|"parameter"|"buffer"|"constant"|"result"
---@field type Type Reads as text.
---@field dtype? string
---@field rank? integer
---@field shape? (Size|false)[] only what is proved
---@field shown_shape? (Size|false)[] with what is assumed
---@field assumed boolean
---@field assumption? string
---@field strides? Size[]
---@field offset? Size
---@field dim_order? integer[]
---@field layout? "contiguous"|"channels_last"|"broadcast"|"permuted"|"strided"
---@field device? string
---@field numel? Size
---@field bytes? integer
---@field scalar? Size|number
---@field content? (Size|false)[]
---@field target? string
---@field producer Node
---@field graph Graph
---@field users Node[]
---@field use_count integer
---@field base? Value
---@field layout_origin Value
---@field storage_user? Node
---@field is_tensor boolean
---@field is_dynamic boolean
---@field macs integer
---@field precision? "float"|"quantized"
---@field quant? Quant
---@field storage? string
---@field packing? string
---@field is_empty? boolean
---@field is_computed_empty boolean
---@field is_weight boolean
---@field is_output boolean
---@field is_written boolean
---@field has_values boolean
---@field is_constant boolean
---@field live boolean
local Value = {}

---@param new Value
function Value:replace_all_uses_with(new) end

---@param new Value
---@return boolean allowed, string? reason
function Value:can_be_replaced_by(new) end

---@param other Value
---@return boolean
function Value:has_same_shape(other) end

---@param other Value
---@return boolean
function Value:has_same_layout(other) end

---@param other Value
---@return boolean
function Value:may_share(other) end

---@param from Node
---@param to Node
---@return boolean
function Value:is_written_between(from, to) end

---@param first? integer From 1.
---@param count? integer
---@return number[]
function Value:values(first, count) end

---@param ... integer One index for each dim, from 0.
---@return number
function Value:at(...) end

---@return string
function Value:pack() end

---@return number[]? elements, string? reason
function Value:evaluate() end

---@param name? string
---@param factors? Tensor
---@return Value weight
function Value:fold(name, factors) end

---@param tensor Tensor
function Value:set_tensor(tensor) end
