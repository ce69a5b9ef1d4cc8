// What the shared suite cannot show of segmentation, image and box metrics.
#include <syncless/detail/statistics/by_sample.hpp>

#include "support/support.hpp"

TEST_SUITE_BEGIN("images");

TEST_CASE("segmentation scores share one pass, and a class that never occurs is NaN") {
  on_each_target([](at::Device device) {
    sl::MetricCollection scores;
    scores.add("iou", sl::MeanIoU({.num_classes = 4, .per_class = true, .input_format = sl::InputFormat::index}));
    scores.add("dice", sl::GeneralizedDiceScore({.num_classes = 4, .input_format = sl::InputFormat::index}));
    CHECK(scores.impl().metric_layout().sets()[0].entries.size() == 1);
    scores.update(longs({0, 0, 1, 2}).view({1, 2, 2}).to(device), longs({0, 0, 0, 1}).view({1, 2, 2}).to(device));
    CHECK_CLOSE(scores.compute()["iou"], doubles({2.0 / 3, 0, 0, kNan}), 1e-15);
    // Class 2 is absent from the target, and weighs 1 like class 1.
    CHECK_CLOSE(scores.compute()["dice"], (4.0 / 9) / (5.0 / 9 + 2 + 1), 1e-15);
  });
}

TEST_CASE("one-hot classes may overlap, and an ignored class is left out in every format") {
  on_each_target([](at::Device device) {
    sl::DiceScore regions({.num_classes = 2, .average = sl::Average::none});
    const auto planes = [&](at::ArrayRef<int64_t> bits) { return longs(bits).view({1, 2, 3}).to(device, at::kBool); };
    regions.update(planes({1, 1, 0, 1, 1, 1}), planes({1, 0, 0, 1, 1, 1}));
    CHECK_CLOSE(regions.compute(), doubles({2.0 / 3, 1}), 1e-15);

    const Tensor preds = longs({0, 1, 2, 2, 0}).view({1, 1, 5}).to(device);
    const Tensor target = longs({0, 1, 1, 2, 2}).view({1, 1, 5}).to(device);
    const auto hot = [](const Tensor& x) { return at::one_hot(x, 3).movedim(-1, 1); };
    for (const auto level : {sl::AggregationLevel::samplewise, sl::AggregationLevel::global}) {
      for (const Tensor& truth : {target, hot(target), hot(target).to(at::kFloat)}) {
        sl::MeanIoU iou({.num_classes = 3, .aggregation_level = level, .ignore_index = 2});
        iou.update(hot(preds), truth);
        CHECK_CLOSE(iou.compute(), 0.75, 1e-15);
      }
    }
  });
}

TEST_CASE("large maps of indices score as their one-hot planes do") {
  const Tensor logits = at::randn({3, 4, 130, 141});
  const Tensor preds = logits.argmax(1);
  const Tensor target = at::where(at::rand(preds.sizes()).lt(0.7), preds, at::randint_like(preds, 3));
  const auto planes = [](const Tensor& x) { return at::one_hot(x, 4).movedim(-1, 1); };
  on_each_target([&](at::Device device) {
    for (const Tensor& weight : {at::rand({3}, at::kDouble), at::rand(preds.sizes())}) {
      const auto score = [&](sl::InputFormat format, const Tensor& a, const Tensor& b) {
        sl::MetricCollection scores;
        scores.add("iou",
                   sl::MeanIoU({.num_classes = 4, .per_class = true, .input_format = format, .ignore_index = 1}));
        // Unlike the other scores, this one tells the predicted pixels from the true ones.
        scores.add("dice", sl::GeneralizedDiceScore({.num_classes = 4, .input_format = format}));
        scores.update(a.to(device), b.to(device), weight.to(device));
        return scores.compute();
      };
      const sl::Results expected = score(sl::InputFormat::one_hot, planes(preds), planes(target));
      CHECK_CLOSE(score(sl::InputFormat::index, preds, target), expected, kFloat64);
      CHECK_CLOSE(score(sl::InputFormat::mixed, logits, target), expected, kFloat64);
    }
  });
}

TEST_CASE("a window scores the same along either axis, however thin or wide it is") {
  const Tensor target = at::rand({2, 1, 70, 83}, at::kDouble);
  const Tensor preds = target + 0.3 * at::rand_like(target);
  on_each_target([&](at::Device device) {
    for (const auto& [height, width] : {std::pair<int64_t, int64_t>{1, 5}, {3, 63}}) {
      sl::StructuralSimilarityIndexMeasure across({.kernel_size = {height, width}, .data_range = 1.0});
      sl::StructuralSimilarityIndexMeasure down({.kernel_size = {width, height}, .data_range = 1.0});
      across.update(preds.to(device), target.to(device));
      down.update(preds.mT().to(device), target.mT().to(device));
      CHECK_CLOSE(across.compute(), down.compute(), kFloat64);
    }
  });
}

TEST_CASE("windows that go straight to the totals give the mean of the images, with any padding") {
  on_each_target([&](at::Device device) {
    for (const char* padding : {"reflect", "zeros", "valid"}) {
      // Zeros may pad an image that is smaller than their margin.
      const int64_t least = padding[0] == 'z' ? 1 : padding[0] == 'r' ? 6 : 11;
      for (const auto& [height, width] : {std::pair(least, least), {least, 1100}, {47, 29}}) {
        const Tensor images = at::rand({2, 3, 2, height, width}, at::kDouble).to(device);
        sl::Metric pooled = make("StructuralSimilarityIndexMeasure", {{"data_range", "1"}, {"padding", padding}});
        sl::Metric by_image = pooled;
        pooled.update(images[0], images[1]);
        by_image.update(images[0], images[1], at::ones({3}, at::kBool).to(device));
        CHECK_CLOSE(pooled.compute(), by_image.compute(), kFloat64);
      }
    }
  });
}

TEST_CASE("counts of a plane stay exact beyond what float32 holds") {
  const Tensor plane = at::ones({1, 1, (1 << 24) + 1001}, at::kBool);
  const Tensor all_but_one = plane.clone();
  all_but_one.select(2, 0).zero_();
  CHECK_CLOSE(sl::MeanIoU({.num_classes = 1}).forward(plane, all_but_one), 1 - 1.0 / static_cast<double>(plane.numel()),
              1e-15);
}

TEST_CASE("an image weighs as much as its heaviest pixel") {
  on_each_target([](at::Device device) {
    const Tensor preds = at::rand({3, 2, 4, 5}, device);
    const Tensor target = at::rand_like(preds);
    const Tensor times = longs({2, 0, 1}).to(device);
    for (sl::Metric metric : {make("DiceScore", {{"num_classes", "2"}}),
                              make("PeakSignalNoiseRatio", {{"data_range", "1"}, {"dim", "(1, 2, 3)"}})}) {
      const Tensor mask = (metric.class_name() == "DiceScore" ? target.select(1, 0) : target).gt(0.3);
      const auto repeated = [&](const Tensor& x) { return x.repeat_interleave(times, 0); };
      CHECK_CLOSE(metric.forward(preds, target, mask * sl::detail::along_samples(times, mask.sizes())).cpu(),
                  metric.forward(repeated(preds), repeated(target), repeated(mask)), 1e-6);
    }
  });
}

TEST_CASE("segmentation names what is wrong with its inputs") {
  const Tensor labels = longs({0, 1, 1, 255}).view({1, 2, 2});
  sl::MeanIoU iou({.num_classes = 3});
  CHECK_ERROR(iou.update(labels, labels), "or input_format must be index");
  iou.update(at::randn({1, 3, 2, 2}), labels);
  CHECK_ERROR(iou.compute(), "target must be a class from 0 to 2, which failed at 1 position");
  sl::DiceScore two({.num_classes = 2});
  two.update(labels, labels);
  CHECK_ERROR(two.compute(), "masks must be 0 or 1");
}

TEST_CASE("images of bytes, equal images, and one image alone") {
  on_each_target([](at::Device device) {
    const Tensor a = at::randint(256, {2, 3, 40, 50}, at::TensorOptions(device).dtype(at::kByte));
    const Tensor b = at::randint_like(a, 256);
    for (const char* name : {"PeakSignalNoiseRatio", "StructuralSimilarityIndexMeasure"}) {
      sl::Metric bytes = make(name, {{"data_range", "255"}});
      sl::Metric reals = make(name, {{"data_range", "1"}});
      bytes.update(a, b);
      reals.update(a.to(at::kDouble) / 255, b.to(at::kDouble).contiguous(at::MemoryFormat::ChannelsLast) / 255);
      CHECK_CLOSE(bytes.compute(), reals.compute(), 2e-5);
      CHECK_CLOSE(bytes.forward(a, a).cpu(), name[0] == 'P' ? kInfinity : 1, 0);
      CHECK_ERROR(make(name), "data_range must be set");
    }
    sl::PeakSignalNoiseRatio alone({.data_range = 255, .dim = {0, 1, 2}});
    sl::PeakSignalNoiseRatio pooled({.data_range = 255});
    CHECK_CLOSE(alone.forward(a[0], b[0]).cpu(), pooled.forward(a[0], b[0]), 1e-6);
    CHECK_ERROR(alone.update(a[0][0], b[0][0]), "dim must name distinct dimensions");
  });
}

TEST_CASE("images that need gradients, or are inference tensors, leave no graph") {
  const Tensor learned = at::rand({2, 3, 12, 40}).requires_grad_();
  const Tensor inferred = [] {
    const c10::InferenceMode mode;
    return at::rand({2, 3, 12, 40});
  }();
  on_each_target([&](at::Device device) {
    for (const char* name : {"ErrorRelativeGlobalDimensionlessSynthesis", "UniversalImageQualityIndex"}) {
      const Tensor result = make(name).forward(learned.to(device), inferred.to(device));
      CHECK(!result.requires_grad());
      CHECK_CLOSE(result.cpu(), make(name).forward(learned.detach(), inferred.clone()), 1e-6);
    }
  });
}

TEST_CASE("a window needs room, and a flat one has quality 0") {
  const Tensor small = at::rand({1, 1, 100, 200});
  CHECK_ERROR(sl::MultiScaleStructuralSimilarityIndexMeasure({.data_range = 1})
                  .update(small.slice(2, 0, 95), small.slice(2, 0, 95)),
              "at least 96 pixels along each axis");
  CHECK_CLOSE(sl::MultiScaleStructuralSimilarityIndexMeasure({.data_range = 1}).forward(small, small), 1, 0);
  CHECK_CLOSE(sl::UniversalImageQualityIndex().forward(at::full_like(small, 0.7), at::full_like(small, 0.3)),
              0.42 / 0.58, 1e-7);
  CHECK_ERROR(sl::UniversalImageQualityIndex({.kernel_size = 4}), "kernel_size must be odd");
  CHECK_ERROR(sl::UniversalImageQualityIndex({.sigma = {1, 1, 1}}).update(small, small), "one for each of the 2 axes");
  CHECK_CLOSE(sl::TotalVariation().forward(floats({1, 4, 2}).view({1, 1, 3, 1})), 5, 0);
}

TEST_CASE("spectral angles keep their digits near 0 and pi") {
  on_each_target([](at::Device device) {
    const Tensor angles = doubles({0, 1e-9, 1e-3, 1, std::numbers::pi / 2, 3, std::numbers::pi});
    const auto spectra = [&](const Tensor& x) { return at::stack({x.cos(), x.sin()}).view({1, 2, 1, -1}).to(device); };
    sl::SpectralAngleMapper mapper({.reduction = sl::Reduction::none});
    mapper.update(3 * spectra(angles), spectra(angles * 0));
    CHECK_CLOSE(mapper.compute(), angles, 1e-14, 0);
  });
}

TEST_CASE("the Frechet distance is centred, and takes fewer samples than features") {
  on_each_target([](at::Device device) {
    const Tensor real = at::randn({50, 300}, at::TensorOptions(device).dtype(at::kDouble));
    // For features twice as spread, it is the variance plus the squared distance of the means.
    const Tensor expected = real.var(0).sum() + (real.mean(0) + 1).square().sum();
    for (const double offset : {0.0, 1e7}) {
      sl::FrechetInceptionDistance distance({.feature = 300});
      for (const Tensor& batch : real.split(7)) distance.update(batch + offset, true);
      CHECK_CLOSE(distance.compute(), kNan, 0);
      sl::FrechetInceptionDistance with_real = distance;
      for (const Tensor& batch : real.split(20)) with_real.update(2 * batch + 1 + offset, false);
      CHECK_CLOSE(with_real.compute(), expected, 1e-8);
    }
  });
}

TEST_CASE("inception splits are even, whatever the order and the batches") {
  on_each_target([](at::Device device) {
    const Tensor logits = at::eye(10, device).repeat({500, 1}).log();
    sl::InceptionScore whole({.num_classes = 10});
    sl::InceptionScore batched = whole;
    whole.update(logits);
    for (const Tensor& batch : logits.split(37)) batched.update(batch);
    CHECK_CLOSE(whole.compute().mean, 10, 2e-3);
    CHECK(whole.compute().std.item<double>() > 0);
    CHECK_CLOSE(batched.results(), whole.results(), 1e-12);
  });
}

TEST_CASE("boxes come with labels and a mask, and an image may have none") {
  on_each_target([](at::Device device) {
    const Tensor preds = floats({0, 0, 2, 2, kNan, 9, 0, 0}).view({1, 2, 4}).to(device);
    const Tensor target = floats({0, 0, 2, 1, 0, 0, 2, 2}).view({1, 2, 4}).to(device);
    const Tensor labels = longs({1, 0}).view({1, 2}).to(device);
    const Tensor truth = sl::labelled_boxes(target, labels);
    sl::IntersectionOverUnion iou({.class_metrics = true, .num_classes = 2});
    {
      const sl::NoSyncGuard guard({.host_tensors = device.is_cpu()});
      iou.update(sl::labelled_boxes(preds, labels, labels.gt(0)), truth);
    }
    CHECK(c10::str(iou.compute()) == "iou       0.25\niou/cl_0     0\niou/cl_1   0.5\n");
    iou.update(truth.slice(1, 0, 0), truth);
    CHECK_CLOSE(iou.compute()["iou"], 0.5 / 4, 1e-15);
    iou.update(truth.flip(2), truth);
    CHECK_ERROR(iou.compute(), "a box must have no negative width or height");

    const Tensor point = at::ones({1, 4}, device);
    CHECK_CLOSE(sl::CompleteIntersectionOverUnion().forward(point, point)["ciou"].cpu(), 0, 0);
  });
}

TEST_CASE("a mask of pixels chooses the windows of SSIM and of the quality index") {
  const Tensor target = at::rand({3, 2, 14, 19}, at::kDouble);
  const Tensor preds = target + 0.2 * at::rand_like(target);
  const auto crop = [](const Tensor& x, int64_t margin) {
    return x.slice(2, 4 - margin, 9 + margin).slice(3, 3 - margin, 12 + margin);
  };
  const Tensor mask = at::zeros({3, 1, 14, 19}, at::kBool);
  crop(mask, 0).slice(0, 1).fill_(true);
  Tensor spoilt = preds.clone();
  spoilt[0].fill_(kNan);
  spoilt.select(3, 18).fill_(kNan);
  on_each_target([&](at::Device device) {
    for (const char* reduction : {"mean", "none"}) {
      const sl::OptionMap flat{
          {"gaussian_kernel", "false"}, {"kernel_size", "5"}, {"data_range", "1"}, {"reduction", reduction}};
      const auto ssim = [&](const char* padding) {
        sl::OptionMap options = flat;
        options["padding"] = padding;
        return make("StructuralSimilarityIndexMeasure", options);
      };
      const sl::Metric index = make("UniversalImageQualityIndex", {{"kernel_size", "5"}, {"reduction", reduction}});
      // The windows of a rectangle are all those of a crop that is wider by their reach.
      for (auto [masked, cropped] :
           {std::pair{ssim("reflect"), ssim("valid")}, {ssim("valid"), ssim("valid")}, {index, index}}) {
        masked.update(spoilt.to(device), target.to(device), mask.to(device));
        cropped.update(crop(preds, 2).slice(0, 1), crop(target, 2).slice(0, 1));
        CHECK_CLOSE(masked.compute(), cropped.compute(), kFloat64);
      }
    }
  });
  sl::StructuralSimilarityIndexMeasure ssim({.data_range = 1.0});
  CHECK_ERROR(ssim.update(preds, target, mask.to(at::kFloat)),
              "weight must be one number for each image, or a bool mask");
  CHECK_ERROR(ssim.update(preds, target, crop(mask, 0)), "got Bool of the shape [3, 1, 5, 9]");
}

TEST_SUITE_END();
