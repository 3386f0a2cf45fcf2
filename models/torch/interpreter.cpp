// Runs an exported graph, operator by operator, through LibTorch's dispatcher.

#include <ATen/ScalarOps.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>

#include <ranges>
#include <set>

#include "core/text.h"
#include "models/exported.h"
#include "models/exported_graph.h"
#include "models/torch/forward.h"

namespace lupi {
namespace {

/// A file may call only these, which compute on tensors and do nothing else. Each may also be done in place.
constexpr std::string_view kOperators = R"(
  __and__ __or__ _adaptive_avg_pool2d _log_softmax _native_batch_norm_legit _native_batch_norm_legit_no_training
  _safe_softmax _softmax _to_copy _unsafe_view _upsample_bicubic2d_aa _upsample_bilinear2d_aa
  _upsample_nearest_exact2d _weight_norm abs adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d
  adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d add addcmul addmm affine_grid_generator alias all
  alpha_dropout amax amin any arange argmax argmin avg_pool1d avg_pool2d avg_pool3d baddbmm batch_norm
  bitwise_and bitwise_not bitwise_or bmm broadcast_tensors broadcast_to cat ceil celu channel_shuffle chunk
  clamp clamp_max clamp_min clip clone col2im concat concatenate constant_pad_nd contiguous conv1d conv2d conv3d
  conv_transpose1d conv_transpose2d convolution copy cos cosine_similarity cumsum detach div divide dropout
  einsum elu embedding eq erf exp expand expand_as expm1 eye feature_alpha_dropout feature_dropout fill flatten
  flip floor floor_divide fmod full full_like gather ge gelu glu grid_sampler group_norm gt hardsigmoid
  hardswish hardtanh hstack im2col index index_select instance_norm layer_norm le leaky_relu lerp
  lift_fresh_copy linalg_matrix_norm linalg_norm linalg_vector_norm linear linspace log log1p log2 log_sigmoid
  log_softmax logical_and logical_not logical_or logsumexp lt mT masked_fill matmul max max_pool1d max_pool2d
  max_pool2d_with_indices max_pool3d maximum mean meshgrid min minimum mish mm moveaxis movedim mul multiply
  nan_to_num narrow native_batch_norm native_group_norm native_layer_norm ne neg negative new_full new_ones
  new_zeros norm numpy_T ones ones_like outer pad permute pixel_shuffle pixel_unshuffle pow prelu reciprocal
  reflection_pad2d relu relu6 remainder repeat repeat_interleave replication_pad2d reshape reshape_as rms_norm
  roll round rsqrt rsub scalar_tensor scaled_dot_product_attention select select_scatter selu sigmoid sign silu
  sin slice slice_scatter softmax softplus sort split split_with_sizes sqrt square squeeze stack std std_mean
  sub subtract sum swapaxes swapdims sym_size t tanh tensor_split threshold tile to topk transpose tril triu
  true_divide type_as unbind unflatten unfold unsqueeze upsample_bicubic2d upsample_bilinear2d upsample_linear1d
  upsample_nearest1d upsample_nearest2d upsample_trilinear3d var var_mean view view_as vstack where zero zeros
  zeros_like)";

using Values = std::unordered_map<std::string, c10::IValue>;

/// The numbers here and below are those of the schema of torch.export.
at::ScalarType exported_type(int number) {
  static const std::map<int, at::ScalarType> types{
      {1, at::kByte}, {2, at::kChar},  {3, at::kShort},  {4, at::kInt},   {5, at::kLong},
      {6, at::kHalf}, {7, at::kFloat}, {8, at::kDouble}, {12, at::kBool}, {13, at::kBFloat16}};
  if (!types.contains(number)) fail("the exported network has a type of tensor that is not supported");
  return types.at(number);
}

at::MemoryFormat exported_memory_format(const Json& number) {
  constexpr int kContiguous = 1;
  constexpr int kChannelsLast = 2;
  if (number == kContiguous) return at::MemoryFormat::Contiguous;
  if (number == kChannelsLast) return at::MemoryFormat::ChannelsLast;
  return at::MemoryFormat::Preserve;
}

at::Tensor exported_tensor(const ExportedModel::Tensor& stored) {
  const at::ScalarType type = exported_type(stored.type);
  const auto count = static_cast<std::int64_t>(stored.storage->size() / at::elementSize(type));
  const at::Tensor flat = at::empty({count}, type);
  std::copy_n(stored.storage->data(), flat.nbytes(), static_cast<char*>(flat.data_ptr()));
  return flat.as_strided(stored.sizes, stored.strides, stored.offset);
}

/// The operator that a target such as `torch.ops.aten.add.Tensor` names, if it is one that a file may call.
std::optional<c10::OperatorHandle> allowed_operator(const std::string& target) {
  constexpr std::string_view kPrefix = "torch.ops.aten.";
  if (!target.starts_with(kPrefix)) return std::nullopt;
  const Strings parts = split(target.substr(kPrefix.size()), '.');
  if (parts.size() != 2) return std::nullopt;
  const std::string& name = parts[0];
  const std::string& overload = parts[1];

  static const std::vector<std::string_view> allowed = words_of(kOperators);
  const bool is_allowed_in_place = name.ends_with('_') && contains(allowed, name.substr(0, name.size() - 1));
  if (!contains(allowed, name) && !is_allowed_in_place) return std::nullopt;
  return c10::Dispatcher::singleton().findSchema({"aten::" + name, overload == "default" ? "" : overload});
}

// NOLINTBEGIN(misc-no-recursion): parse_json limits the depth.
class Interpreter final : public Forward {
 public:
  Interpreter(const ExportedModel& model, const at::TensorOptions& placement)
      : model_(model), placement_(placement) {
    model_.tensors.clear();
    for (const auto& [name, stored] : model.tensors) {
      const at::Tensor tensor = exported_tensor(stored);
      constants_[name] = tensor.to(placement_.device(), running_type(tensor.scalar_type()));
    }

    for (const Json& node : *model_.nodes) {
      const bool is_assertion = node.at("target").get<std::string>().starts_with("torch.ops.aten._assert");
      if (!is_assertion) steps_.push_back(compile(node));
    }

    std::set<std::string> needed_later{model_.output};
    for (Step& step : steps_ | std::views::reverse) {
      for (const std::string& name : value_names(step.node->at("inputs"))) {
        if (!needed_later.contains(name)) step.last_uses.push_back(name);
        needed_later.insert(name);
      }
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
    std::optional<c10::OperatorHandle> op{};  ///< None for a renaming, and for arithmetic on sizes.
    Strings last_uses{};                      ///< The values that no later step reads.
  };

  at::ScalarType running_type(at::ScalarType type) const {
    return at::isFloatingType(type) ? placement_.dtype().toScalarType() : type;
  }

  static Step compile(const Json& node) {
    const std::string target = node.at("target");
    constexpr std::array kSizeArithmetic{"_operator.add", "_operator.sub", "_operator.mul", "_operator.floordiv"};
    if (target == kRenameTarget || contains(kSizeArithmetic, target)) return {.node = &node};

    const std::optional<c10::OperatorHandle> op = allowed_operator(target);
    if (!op) fail("the exported network uses {}, which lupi does not run", target);
    return {.node = &node, .op = op};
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

    // Anything else is an object whose one key gives the kind of its value.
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
    if (kind == "as_memory_format") return exported_memory_format(inner);
    return value_of(inner, values);
  }

  std::int64_t size_arithmetic(const Json& node, const Values& values) const {
    // Clamped, so that a damaged file cannot make a product overflow.
    const auto operand = [&](int i) {
      return std::clamp<std::int64_t>(value_of(node.at("inputs").at(i).at("arg"), values).toInt(), -INT_MAX,
                                      INT_MAX);
    };
    if (node["target"] == "_operator.floordiv") return operand(0) / std::max<std::int64_t>(operand(1), 1);
    if (node["target"] == "_operator.mul") return operand(0) * operand(1);
    return node["target"] == "_operator.add" ? operand(0) + operand(1) : operand(0) - operand(1);
  }

  std::vector<c10::IValue> call(const Step& step, const Values& values) const {
    if (step.node->at("target") == kRenameTarget)
      return {value_of(step.node->at("inputs").at(0).at("arg"), values)};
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
      const Strings names = value_names(step.node->at("outputs"));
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

std::unique_ptr<Forward> compile_exported(const ExportedModel& model, const at::TensorOptions& placement) {
  return std::make_unique<Interpreter>(model, placement);
}

}  // namespace lupi
