// This statistic matches each token of a text to the most similar token of the other text, for BERTScore.
#pragma once

#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/ones.h>

#include "syncless/detail/statistics/generic.hpp"
#include "syncless/detail/statistics/row_products.hpp"
#include "syncless/metrics/text/bert_score.hpp"

namespace syncless::detail {

/// Finds the highest cosine of one token. The predicted tokens of a text come first, and then the true ones.
SYNCLESS_SHARED_STRUCT(MatchTokens, {
  struct Side {
    Reals scales;   // These are the reciprocals of the norms, and are infinite for padding.
    Reals weights;  // Without data, all are 1.
    long long tokens;
  };

  Side sides[2];
  Reals products;
  double* cosines;
  double* weights;

  SYNCLESS_SHARED void run(long long text, long long column) const {
    const long long rows = sides[0].tokens;
    const long long columns = sides[1].tokens;
    const bool is_predicted = column < rows;
    const Side own = is_predicted ? sides[0] : sides[1];
    const Side other = is_predicted ? sides[1] : sides[0];
    const long long token = is_predicted ? column : column - rows;
    const long long place = text * (rows + columns) + column;
    const double scale = own.scales[text * own.tokens + token];
    cosines[place] = weights[place] = 0;
    if (is_padding(scale)) return;
    const long long first = text * rows * columns + token * (is_predicted ? columns : 1);
    const long long step = is_predicted ? 1 : columns;
    double best = -kHuge;
    double all = 0;  // This keeps a NaN, which a comparison would drop.
    for (long long i = 0; i < other.tokens; ++i) {
      const double other_scale = other.scales[text * other.tokens + i];
      if (is_padding(other_scale)) continue;
      const double product = products[first + i * step] * other_scale;
      best = product > best ? product : best;
      all += product;
    }
    cosines[place] = (best == -kHuge || is_nan(all) ? all : best) * scale;
    weights[place] = own.weights.data == nullptr ? 1 : own.weights[text * own.tokens + token];
  }

  static constexpr double kHuge = 1e308;
  SYNCLESS_SHARED static bool is_padding(double scale) { return !is_finite(scale) && !is_nan(scale); }
});
using MatchTokensLoop = SerialLoop<MatchTokens, Reals>;

class TokenMatches : public Statistic {
 public:
  /// The parts of an input that came as `TokenEmbeddings`.
  enum Part : uint8_t { kMask, kWeights };
  static constexpr std::array kScores{"precision", "recall", "f1"};

  TokenMatches(std::string_view metric, const BERTScoreOptions& options)
      : Statistic(metric, options.nan_strategy, "token matches"), baseline_(options.baseline) {
    const std::vector<double>& given = baseline_.values;
    TORCH_CHECK_VALUE((given.size() == 1 || given.size() == kScores.size()) &&
                          std::ranges::all_of(given, [](double x) { return is_finite(x) && x < 1; }),
                      metric, ": baseline must be one number below 1, or three, got ", spelled(given));
    for (Field& field : fields_) field = options.reduction == Reduction::none ? kept({}, at::kChar) : sum("total");
    identify("baseline", given);
    identify("keeps each", keeps_samples());
    use_temporaries();
    use_parts(typeid(TokenEmbeddings));
  }

  void check(const Call& call) const override {
    for (const int input : {kPreds, kTarget}) {
      const at::IntArrayRef shape = call[input].sizes();
      TORCH_CHECK_VALUE(shape.size() == 3 && shape[1] <= kMostTokens && shape[2] >= 1, call.metric, ": ",
                        call.arguments[input], " must be embeddings of the shape [N, tokens, features], with at most ",
                        kMostTokens, " tokens, got ", shape);
      for (const auto& [which, name] : {std::pair{kMask, "attention_mask"}, {kWeights, "weights"}}) {
        const Input given = part(call[input], which);
        expect_usable_part(call, given, name);
        TORCH_CHECK_VALUE(given.is_absent() || given.sizes() == shape.slice(0, 2), call.metric, ": ", name, " of ",
                          call.arguments[input], " must have the shape ", shape.slice(0, 2), ", got ", given.sizes());
      }
    }
    const at::IntArrayRef preds = call[kPreds].sizes();
    const at::IntArrayRef target = call[kTarget].sizes();
    TORCH_CHECK_VALUE(preds[0] == target[0] && preds[2] == target[2], call.metric,
                      ": target must have as many texts and features as preds, ", preds, ", got ", target);
    call.expect_weight_by_sample();
    if (keeps_samples()) call.expect_mask();
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  /// Multiplies the embeddings as they are, and leaves it to the loop to divide by their norms.
  void extend(const Call& call, const Temporaries& temporaries) const override {
    const std::array embeddings = for_loops(call[kPreds], call[kTarget], nan_strategy());
    std::array<at::Tensor, 2> scales;
    std::array<at::Tensor, 2> weights;
    MatchTokens loop{};
    const bool is_by_text = goes_by_text(embeddings);
    for (const int side : {kPreds, kTarget}) {
      scales[side] = is_by_text ? at::ones(embeddings[side].sizes().slice(0, 2), embeddings[side].options())
                                : at::linalg_vector_norm(embeddings[side], 2, 2).reciprocal_();
      if (const Input mask = part(call[side], kMask); mask.is_tensor())
        scales[side].masked_fill_(mask.tensor().eq(0).to(scales[side].device()), kInfinity);
      loop.sides[side] = {reals_in(scales[side]), {}, scales[side].size(1)};
      if (const Input given = part(call[side], kWeights); given.is_tensor())
        loop.sides[side].weights = reals_in(weights[side] = for_loops(given, nan_strategy()));
    }
    const at::Tensor products = !is_by_text ? embeddings[kPreds].bmm(embeddings[kTarget].mT()).contiguous()
                                : loop.sides[0].scales.is_wide ? products_by_text<double>(embeddings, scales)
                                                               : products_by_text<float>(embeddings, scales);
    const int64_t texts = products.size(0);
    const int64_t tokens = products.size(1) + products.size(2);
    const at::Tensor cosines = doubles_beside(products, {texts, std::max<int64_t>(1, tokens)});
    const at::Tensor shares = doubles_beside(products, cosines.sizes());
    loop.products = reals_in(products);
    loop.cosines = cosines.mutable_data_ptr<double>();
    loop.weights = shares.mutable_data_ptr<double>();
    MatchTokensLoop(products.device()).run(loop, texts, tokens);
    for (const at::Tensor& each : {cosines, shares})
      temporaries.add((tokens == 0 ? each.zero_() : each).to(temporaries.device));
    temporaries.add(products.size(1));
    if (!keeps_samples()) return;
    for (const Field field : fields_)
      temporaries.add(temporaries.room(field, field.index == fields_.back().index ? at::kChar : at::kDouble, {texts}));
  }

  void accumulate(Pass& pass) const override {
    pass.use_rows(1, NanScope::row, pass.temporary(0));
    const Number cosine = pass.value(pass.temporary(0));
    const Number weight = pass.value(pass.temporary(1));
    pass.flag(bad_weight_, is_outside(weight, 0, std::numeric_limits<double>::max()));
    const Mask is_predicted = class_index() < pass.label(pass.temporary(2));
    const auto total = [&](const Mask& side) { return row_sum(select(side, weight, 0)); };
    const Mask is_empty = total(is_predicted) == 0 || total(!is_predicted) == 0;
    const auto mean = [&](const Mask& side) {
      return select(is_empty, 0, row_sum(select(side, weight * cosine, 0)) / total(side));
    };
    const Number precision = mean(is_predicted);
    const Number recall = mean(!is_predicted);
    const std::array scores{precision, recall, ratio_or_zero(2 * precision * recall, precision + recall)};
    for (int i = 0; i < std::ssize(scores); ++i) {
      const Number score = (scores[i] - baseline_[i]) / (1 - baseline_[i]);
      keeps_samples() ? pass.store_or_nan(pass.temporary(3 + i), score) : pass.add(fields_[i], score);
    }
    keeps_samples() ? pass.store_weighted(pass.temporary(6), 1) : pass.count(fields_.back());
  }

  /// Returns the three scores and then their weight, either as sums or for each text.
  NamedTensors read(const FieldValues& fields) const {
    NamedTensors parts;
    for (size_t i = 0; i < kScores.size(); ++i) parts.emplace_back(kScores[i], fields[fields_[i]]);
    parts.emplace_back("weight", fields[fields_.back()]);
    return parts;
  }

 private:
  static constexpr int64_t kMostTokens = 1 << 16;

  /// Says whether the host takes one text at a time. It does unless that means a call of libtorch for each small text.
  static bool goes_by_text(const std::array<at::Tensor, 2>& embeddings) {
    const auto& [preds, target] = embeddings;
    constexpr int64_t kFewProducts = 1 << 18;
    const bool is_cheap = preds.scalar_type() == at::kFloat && !RowMultiplier<float>().calls_libtorch();
    return preds.is_cpu() && (is_cheap || preds.size(1) * target.size(1) * preds.size(2) >= kFewProducts);
  }

  /// Returns the product of each predicted token with each true one, and divides the scales that are not masked by the
  /// norms while the text is in the cache. The products of the padding at the end of a text stay unset.
  template <class T>
  static at::Tensor products_by_text(const std::array<at::Tensor, 2>& embeddings,
                                     const std::array<at::Tensor, 2>& scales) {
    const auto& [preds, target] = embeddings;
    const int64_t texts = preds.size(0);
    const std::array tokens{preds.size(1), target.size(1)};
    const std::array all{Rows<T>::in(preds), Rows<T>::in(target)};
    const std::array all_scales{scales[0].mutable_data_ptr<T>(), scales[1].mutable_data_ptr<T>()};
    const at::Tensor products = at::empty({texts, tokens[0], tokens[1]}, preds.options());
    T* const out = products.mutable_data_ptr<T>();
    const RowMultiplier<T> multiplier;
    multiplier.share_out(texts, tokens[0] * tokens[1] * preds.size(2), [&](int64_t text) {
      std::array<Rows<T>, 2> own;
      std::array<Rows<T>, 2> next;
      for (const int side : {kPreds, kTarget}) {
        const int64_t first = text * tokens[side];
        const int64_t end = first + tokens[side];
        own[side] = all[side].slice(first, first);
        if (text + 1 < texts) next[side] = all[side].slice(end, end + tokens[side]);
        for (int64_t token = first; token < end; ++token) {
          T& scale = all_scales[side][token];
          if (!MatchTokens::is_padding(scale)) scale /= std::sqrt(multiplier.square(all[side][token], preds.size(2)));
          if (!MatchTokens::is_padding(scale)) own[side].count = token + 1 - first;
        }
      }
      multiplier.multiply({own[kPreds], own[kTarget], out + text * tokens[0] * tokens[1], tokens[1]}, next);
    });
    return products;
  }

  static Input part(const Input& input, Part which) {
    return input.parts() != nullptr ? (*input.parts())[which] : Input();
  }

  OneOrEach<double> baseline_;
  std::array<Field, kScores.size() + 1> fields_{};
  BadValue bad_weight_ =
      bad_value("the weights of tokens must be finite and at least 0", "Mask padding with attention_mask");
};

}  // namespace syncless::detail
