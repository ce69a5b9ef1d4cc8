// Scores a batch of strings for all statistics of an update at once.
#pragma once

#include <ATen/Parallel.h>

#include <atomic>

#include "syncless/detail/engine/cpu/threads.hpp"
#include "syncless/metrics/text/detail/strings/splitter.hpp"
#include "syncless/metrics/text/detail/text_statistic.hpp"

namespace syncless::detail::text {

/// It takes one sample after another, so that their tokens stay in the cache. Each tokenizer runs once on a sample, and
/// so does each distinct statistic, however many members and resamples have it.
class StringBatch final : public Strings {
 public:
  StringBatch(StringLists preds, StringLists target, const Unicode& unicode)
      : preds_(std::move(preds)), target_(std::move(target)), unicode_(unicode) {}

  void announce(const TextStatistic& statistic) const override { job_of(statistic); }

  at::Tensor rows_of(const TextStatistic& statistic) const override {
    const Job& job = job_of(statistic);
    if (!job.rows.defined()) score_new_jobs();
    return job.rows;
  }

 private:
  struct Job {
    const TextStatistic* statistic;
    at::Tensor rows = {};
    double* cells = nullptr;
    std::array<size_t, IdBatch::kMostForms> forms = {};  ///< They are indices of tokenizers.
  };

  /// The jobs of one pass over the strings, and their distinct tokenizers.
  struct Plan {
    std::vector<Job> jobs;
    std::vector<Tokenizer> tokenizers;
  };

  /// The memory of one thread.
  struct Worker {
    Splitter splitter;
    std::vector<SampleBuilder> builders = {};
    std::vector<Sample> samples = {};
    Text text = {};
    ArenaMemory memory = {};
  };

  Job& job_of(const TextStatistic& statistic) const {
    const auto found = std::ranges::find_if(
        jobs_, [&](const Job& job) { return job.statistic == &statistic || job.statistic->key() == statistic.key(); });
    return found == jobs_.end() ? jobs_.emplace_back(Job{&statistic}) : *found;
  }

  void score_new_jobs() const {
    const size_t samples = preds_.samples();
    Plan plan;
    for (Job& job : jobs_) {
      if (job.rows.defined()) continue;
      const Scoring& scoring = job.statistic->scoring();
      job.rows = host_zeros({static_cast<int64_t>(samples), scoring.entries});
      job.cells = job.rows.mutable_data_ptr<double>();
      for (size_t form = 0; form < scoring.tokenizers.size(); ++form) {
        job.forms[form] = std::ranges::find(plan.tokenizers, scoring.tokenizers[form]) - plan.tokenizers.begin();
        if (job.forms[form] == plan.tokenizers.size()) plan.tokenizers.push_back(scoring.tokenizers[form]);
      }
      plan.jobs.push_back(job);
    }

    // A thread takes about this much text at a time, which outweighs the cost of waking it.
    constexpr size_t kBytesOfShare = 1 << 14;
    size_t bytes = 0;
    for (const std::string_view prediction : preds_.strings) bytes += prediction.size();
    const size_t shares = std::max<size_t>(1, std::min(bytes / kBytesOfShare, samples));
    std::atomic<size_t> next = 0;
    const auto work_with = [&](Worker& worker) {
      worker.builders.resize(plan.tokenizers.size());
      worker.samples.resize(plan.tokenizers.size());
      for (size_t share = next++; share < shares; share = next++) {
        for (size_t index = share * samples / shares, end = (share + 1) * samples / shares; index < end; ++index) {
          tokenize(index, plan, worker);
          for (const Job& job : plan.jobs) score(index, job, worker);
        }
      }
    };
    // Allocating a worker's memory takes longer than scoring a sentence, so small batches use one that lasts.
    constexpr size_t kFewBytes = 1 << 12;
    for (const std::string_view reference : target_.strings) bytes += reference.size() + 1;
    if (bytes < kFewBytes) {
      static thread_local Worker lasting{Splitter(unicode_)};
      return work_with(lasting);
    }
    const auto work = [&] {
      Worker worker{Splitter(unicode_)};
      work_with(worker);
    };
    const int64_t threads = std::min({static_cast<int64_t>(shares), int64_t{at::get_num_threads()}, cpu::kMaxThreads});
    threads == 1 ? work() : cpu::on_threads(threads, work);
  }

  void tokenize(size_t index, const Plan& plan, Worker& worker) const {
    const std::string& metric = plan.jobs[0].statistic->metric_name();
    const std::span references =
        std::span(target_.strings).subspan(target_.starts[index], target_.starts[index + 1] - target_.starts[index]);
    TORCH_CHECK_VALUE(!references.empty(), metric,
                      ": target must have a reference for each sample, got none for sample ", index,
                      ". An empty string is a reference");
    int64_t bytes = std::ssize(preds_.strings[index]);
    for (const std::string_view reference : references) bytes += std::ssize(reference) + 1;
    TORCH_CHECK_VALUE(bytes <= kLargestSample, metric, ": the strings of a sample must have at most ", kLargestSample,
                      " bytes, got ", bytes, " in sample ", index);

    for (SampleBuilder& builder : worker.builders) builder.clear();
    for (size_t text = 0; text <= references.size(); ++text) {
      const std::optional<size_t> bad = worker.text.take(text == 0 ? preds_.strings[index] : references[text - 1]);
      TORCH_CHECK_VALUE(!bad, metric, ": ", text == 0 ? "preds" : "target", " must be valid UTF-8, got a bad byte at ",
                        "offset ", bad.value_or(0), " of sample ", index,
                        text > 0 && references.size() > 1 ? c10::str(", in reference ", text - 1) : "");
      for (size_t form = 0; form < plan.tokenizers.size(); ++form)
        worker.splitter.split(worker.text, plan.tokenizers[form], text > 0, worker.builders[form]);
    }
    for (size_t form = 0; form < plan.tokenizers.size(); ++form) worker.samples[form] = worker.builders[form].finish();
  }

  static void score(size_t index, const Job& job, Worker& worker) {
    const Scoring& scoring = job.statistic->scoring();
    const std::string& metric = job.statistic->metric_name();
    const std::array forms{worker.samples[job.forms[0]], worker.samples[job.forms[scoring.tokenizers.size() - 1]]};
    Extent extent{0, 0, forms[0].texts, 0, 0, forms[0].starts_line != nullptr};
    TORCH_CHECK_VALUE(extent.texts == 2 || scoring.takes_several_references, metric,
                      ": target must have one reference for each sample, got ", extent.texts - 1, " for sample ",
                      index);
    for (const Sample& form : forms) {
      extent.preds = std::max<int64_t>(extent.preds, form.text(0).size);
      for (int text = 1; text < form.texts; ++text)
        extent.target = std::max<int64_t>(extent.target, form.text(text).size);
      extent.total = std::max<int64_t>(extent.total, form.total());
      extent.alphabet = std::max<int64_t>(extent.alphabet, form.alphabet);
    }
    const int64_t longest = std::max(extent.preds, extent.target);
    TORCH_CHECK_VALUE(longest <= scoring.longest, metric, ": a text must have at most ", scoring.longest,
                      " tokens, got ", longest, " in sample ", index);
    job.statistic->score(forms.data(), worker.memory.with_room(job.statistic->bytes(extent)),
                         job.cells + index * scoring.entries);
  }

  StringLists preds_;
  StringLists target_;
  Unicode unicode_;
  mutable std::vector<Job> jobs_;  ///< An input is constant, but the batch lives for only one update.
};

}  // namespace syncless::detail::text
