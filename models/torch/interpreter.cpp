// Runs an exported graph, operator by operator, through LibTorch's dispatcher.

#include <ATen/ScalarOps.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <ranges>
#include <set>

#include "core/text.h"
#include "models/exported.h"
#include "models/torch/architecture.h"

namespace lupi {
namespace {

/// A file may call only these, which compute on tensors and do nothing else. Each may also be done in place.
constexpr std::string_view kOperators = R"(
  _adaptive_avg_pool2d _native_batch_norm_legit_no_training _softmax _to_copy _unsafe_view
  __and__ abs adaptive_avg_pool1d adaptive_avg_pool2d adaptive_max_pool2d add addcmul addmm alias amax any arange avg_pool1d
  avg_pool2d batch_norm bmm cat channel_shuffle chunk clamp clamp_max clamp_min clone constant_pad_nd contiguous conv1d
  conv2d conv_transpose2d convolution copy cos cumsum detach div dropout einsum elu embedding eq erf exp expand expand_as
  feature_dropout fill flatten flip floor full full_like gather ge gelu group_norm gt hardsigmoid hardswish hardtanh im2col
  index index_select instance_norm layer_norm le leaky_relu lift_fresh_copy linalg_vector_norm linear log log_softmax
  logical_not lt masked_fill matmul max max_pool2d max_pool2d_with_indices maximum mean min minimum mish mm movedim mul narrow
  native_group_norm native_layer_norm ne neg new_ones new_zeros norm ones ones_like pad permute pixel_shuffle pixel_unshuffle pow
  prelu reciprocal relu relu6 repeat reshape rms_norm roll rsqrt rsub scalar_tensor scaled_dot_product_attention select
  sigmoid silu sin slice softmax softplus split split_with_sizes sqrt square squeeze stack std sub sum swapaxes sym_size t
  tanh to transpose type_as unbind unflatten unfold unsqueeze upsample_bicubic2d upsample_bilinear2d upsample_nearest2d var
  var_mean view view_as where zeros zeros_like)";

using Values = std::unordered_map<std::string, c10::IValue>;

at::ScalarType exported_type(int number) {
  static const std::map<int, at::ScalarType> types{
      {1, at::kByte}, {2, at::kChar},  {3, at::kShort},  {4, at::kInt},   {5, at::kLong},
      {6, at::kHalf}, {7, at::kFloat}, {8, at::kDouble}, {12, at::kBool}, {13, at::kBFloat16}};
  if (!types.contains(number)) fail("the exported network has a type of tensor that is not supported");
  return types.at(number);
}

/// The names of the values that a part of a node refers to.
// NOLINTBEGIN(misc-no-recursion): parse_json limits the depth.
void collect_names(const Json& json, Strings& names) {
  for (const char* const key : {"name", "as_name"}) {
    if (json.contains(key) && !json.contains("arg")) names.push_back(json[key]);
  }
  if (!json.is_structured()) return;
  for (const Json& part : json) collect_names(part, names);
}

class Interpreter final : public Forward {
 public:
  Interpreter(const ExportedModel& model, const NetworkOptions& options)
      : model_{model.input, model.output, model.batch, model.side, model.width, model.nodes},
        placement_(placement_of(options)) {
    for (const auto& [name, stored] : model.tensors) {
      const at::ScalarType type = exported_type(stored.type);
      const at::Tensor flat =
          at::empty({static_cast<std::int64_t>(stored.storage->size() / at::elementSize(type))}, type);
      std::copy_n(stored.storage->data(), flat.nbytes(), static_cast<char*>(flat.data_ptr()));
      constants_[name] =
          flat.as_strided(stored.sizes, stored.strides, stored.offset).to(placement_.device(), running_type(type));
    }
    for (const Json& node : *model_.nodes) {
      if (!node.at("target").get<std::string>().starts_with("torch.ops.aten._assert"))
        steps_.push_back(compile(node));
    }
    std::set<std::string> needed_later{model_.output};
    for (Step& step : steps_ | std::views::reverse) {
      collect_names(step.node->at("inputs"), step.last_uses);
      std::erase_if(step.last_uses, [&](const std::string& name) { return !needed_later.insert(name).second; });
    }
  }

  at::Tensor operator()(const at::Tensor& images) const override {
    // A graph for any number of images may still assume that there are at least two.
    const std::int64_t batch = model_.batch > 0 ? model_.batch : std::max<std::int64_t>(2, images.size(0));
    std::vector<at::Tensor> rows;
    for (const at::Tensor& part : images.split(batch)) {
      const at::Tensor padded = at::constant_pad_nd(part, {0, 0, 0, 0, 0, 0, 0, batch - part.size(0)}).contiguous();
      rows.push_back(run(padded).reshape({batch, model_.width}).narrow(0, 0, part.size(0)));
    }
    return at::cat(rows);
  }

 private:
  struct Step {
    const Json* node = nullptr;
    std::optional<c10::OperatorHandle> op{};  ///< None for arithmetic on sizes.
    Strings last_uses{};
  };

  at::ScalarType running_type(at::ScalarType type) const {
    return at::isFloatingType(type) ? placement_.dtype().toScalarType() : type;
  }

  static Step compile(const Json& node) {
    const std::string target = node.at("target");
    if (contains(std::array{"_operator.add", "_operator.sub", "_operator.mul", "_operator.floordiv"}, target))
      return {&node};
    const Strings parts = split(target, '.');
    static const std::vector<std::string_view> allowed = words_of(kOperators);
    std::optional<c10::OperatorHandle> op;
    if (parts.size() == 5 && target.starts_with("torch.ops.aten.") &&
        std::ranges::any_of(allowed, [&](std::string_view name) {
          return parts[3] == name || parts[3] == std::string(name) + '_';
        })) {
      op = c10::Dispatcher::singleton().findSchema({"aten::" + parts[3], parts[4] == "default" ? "" : parts[4]});
    }
    if (!op) fail("the exported network uses {}, which lupi does not run", target);
    for (const Json& input : node.at("inputs")) {
      if ((input.at("name") == "train" || input.at("name") == "training") &&
          input.at("arg").value("as_bool", false))
        fail("the network was exported in training mode, so its features would be random; call eval() first");
    }
    return {&node, op};
  }

  const c10::IValue& named(const Json& name, const Values& values) const {
    for (const Values* const scope : {&values, &constants_}) {
      if (const auto found = scope->find(name); found != scope->end()) return found->second;
    }
    fail("the exported network is damaged: nothing computes {}", name.dump());
  }

  template <class Element>
  c10::IValue list_of(const Json& elements, const Values& values) const {
    c10::List<Element> list;
    for (const Json& element : elements) list.push_back(value_of(element, values).to<Element>());
    return list;
  }

  c10::IValue value_of(const Json& json, const Values& values) const {
    if (json.is_boolean()) return json.get<bool>();
    if (json.is_number_integer()) return json.get<std::int64_t>();
    if (json.is_number()) return json.get<double>();
    if (!json.is_object() || json.size() != 1) fail("the exported network is damaged: {:.80}", json.dump());
    const std::string& kind = json.begin().key();
    const Json& inner = json.front();
    if (kind == "name" || kind == "as_name") return named(inner, values);
    if (kind == "as_none") return {};
    if (kind == "as_string") return inner.get<std::string>();
    if (kind == "as_float")
      return inner.is_string() ? to_number(inner.get<std::string>()).value_or(0) : inner.get<double>();
    if (kind == "as_ints" || kind == "as_sym_ints") return list_of<std::int64_t>(inner, values);
    if (kind == "as_floats") return list_of<double>(inner, values);
    if (kind == "as_tensors") return list_of<at::Tensor>(inner, values);
    if (kind == "as_optional_tensors") return list_of<std::optional<at::Tensor>>(inner, values);
    if (kind == "as_scalar_type") return running_type(exported_type(inner));
    if (kind == "as_device") return placement_.device();
    if (kind == "as_layout") return at::kStrided;
    if (kind == "as_memory_format")
      return inner == 1   ? at::MemoryFormat::Contiguous
             : inner == 2 ? at::MemoryFormat::ChannelsLast
                          : at::MemoryFormat::Preserve;
    return value_of(inner, values);
  }

  std::int64_t size_arithmetic(const Json& node, const Values& values) const {
    const auto operand = [&](int i) {
      return std::clamp<std::int64_t>(value_of(node.at("inputs").at(i).at("arg"), values).toInt(), -INT_MAX,
                                      INT_MAX);
    };
    if (node["target"] == "_operator.floordiv") return operand(0) / std::max<std::int64_t>(operand(1), 1);
    if (node["target"] == "_operator.mul") return operand(0) * operand(1);
    return node["target"] == "_operator.add" ? operand(0) + operand(1) : operand(0) - operand(1);
  }

  std::vector<c10::IValue> call(const Step& step, const Values& values) const {
    if (!step.op) return {size_arithmetic(*step.node, values)};
    std::vector<c10::IValue> stack;
    for (const c10::Argument& declared : step.op->schema().arguments()) {
      c10::IValue& value = stack.emplace_back(declared.default_value().value_or(c10::IValue()));
      for (const Json& input : step.node->at("inputs")) {
        if (input.at("name") == declared.name()) value = value_of(input.at("arg"), values);
      }
      if (declared.type()->kind() == c10::TypeKind::TensorType && value.isScalar())
        value = at::native::wrapped_scalar_tensor(value.toScalar());
    }
    step.op->callBoxed(stack);
    if (stack.size() == 1 && stack[0].isList()) return stack[0].toListRef().vec();
    return stack;
  }

  at::Tensor run(const at::Tensor& images) const {
    Values values{{model_.input, images}};
    for (const Step& step : steps_) {
      const std::vector<c10::IValue> results = call(step, values);
      Strings names;
      collect_names(step.node->at("outputs"), names);
      for (const std::string& name : step.last_uses) values.erase(name);
      for (std::size_t i = 0; i < std::min(names.size(), results.size()); ++i) values[names[i]] = results[i];
    }
    return named(model_.output, values).toTensor();
  }

  ExportedModel model_;  ///< Without its tensors.
  at::TensorOptions placement_;
  Values constants_;
  std::vector<Step> steps_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::unique_ptr<Forward> make_exported(const ExportedModel& model, const NetworkOptions& options) {
  return std::make_unique<Interpreter>(model, options);
}

}  // namespace lupi
