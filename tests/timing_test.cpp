#include "support/fake_clock.hpp"

TEST_SUITE_BEGIN("timing");

TEST_CASE("a timer leaves out its warm-up, and waits only in compute") {
  const auto clock = std::make_shared<FakeClock>();
  sl::Timer timer({.warmup = 2, .clock = clock});
  CHECK(c10::str(timer.compute()).starts_with("count      0\nmean_ms  nan\n"));
  const sl::SyncCounter counter({.host_tensors = false});
  for (int step = -1; step <= 1000; ++step) {
    clock->now += 7;
    const auto scope = timer.scope();
    clock->now += step > 0 ? step : 1e6;
  }
  CHECK(clock->waited_until.empty());
  const sl::Results results = timer.compute();
  CHECK(counter.count() == 1);
  CHECK(results.names() ==
        std::vector<std::string>{"count", "mean_ms", "std_ms", "min_ms", "max_ms", "p50_ms", "p90_ms", "p99_ms"});
  CHECK_CLOSE(results["count"], 1000, 0);
  CHECK_CLOSE(results["mean_ms"], 500.5, 1e-15);
  CHECK_CLOSE(results["std_ms"], std::sqrt(1000 * 1001 / 12.0), 1e-14);
  CHECK_CLOSE(results["min_ms"], 1, 0);
  CHECK_CLOSE(results["max_ms"], 1000, 0);
  for (const int percent : {50, 90, 99}) CHECK_CLOSE(results[c10::str('p', percent, "_ms")], 10 * percent, 0.008);
  CHECK(clock->times.empty());
  CHECK_ERROR(sl::Timer({.warmup = -1}), "Timer: warmup must be from 0");
}

TEST_CASE("a snapshot covers the scopes in flight, and nothing that follows it") {
  const auto clock = std::make_shared<FakeClock>();
  sl::Timer timer({.warmup = 1, .clock = clock});
  sl::Throughput rate({.clock = clock});
  sl::Profiler profiler({.clock = clock});
  rate.start();
  const auto step = [&](double milliseconds) {
    const auto scope = timer.scope();
    const auto phase = profiler.scope("step");
    clock->now += milliseconds;
    rate.update(3);
  };
  for (const double milliseconds : {100, 10, 20}) step(milliseconds);
  clock->reached = 110;
  {
    const sl::Pending<sl::Results> times = timer.compute_async();
    const sl::Pending<sl::Results> rates = rate.compute_async();
    const sl::Pending<sl::Profile> phases = profiler.compute_async();
    timer.reset_results();
    rate.reset_results();
    profiler.reset_results();
    step(50);
    CHECK((!times.ready() && !rates.ready() && !phases.ready() && clock->waited_until.empty()));
    for (int read = 0; read < 2; ++read) {
      CHECK_CLOSE(times.get()["mean_ms"], 15, 0);
      CHECK_CLOSE(rates.get()["per_second"], 9 / 0.13, 1e-15);
      CHECK(phases.get().phases.at(0).count == 3);
    }
    CHECK(clock->waited_until == std::vector<double>{130});
  }
  CHECK_CLOSE(timer.compute()["mean_ms"], 50, 0);
  CHECK_CLOSE(rate.compute()["per_second"], 60, 1e-15);
  CHECK(profiler.compute().phases.at(0).device_ms == 50);
  CHECK(clock->times.size() == 1);  // It is the start of the throughput's next step.
}

TEST_CASE("marks are collected by query, so only those in flight are held") {
  const auto clock = std::make_shared<FakeClock>();
  sl::Timer timer({.clock = clock});
  for (int step = 0; step < 20'000; ++step) {
    const auto scope = timer.scope();
    clock->now += 1;
    clock->reached = clock->now - 5;
  }
  CHECK(clock->most_in_use <= 12);
  CHECK(clock->waited_until.empty());
  CHECK_CLOSE(timer.compute()["count"], 20'000, 0);
}

TEST_CASE("a scope counts once, and not after an exception or across a reset") {
  const auto clock = std::make_shared<FakeClock>();
  sl::Timer first({.clock = clock});
  auto stale = first.scope();
  first.reset();
  auto outer = first.scope();
  const sl::Timer timer = std::move(first);
  clock->now += 3;
  CHECK(outer.stop());
  clock->now += 100;
  CHECK(!outer.stop());
  CHECK(!stale.stop());
  CHECK_CLOSE(timer.compute()["max_ms"], 3, 0);

  sl::Timer failing({.clock = clock});
  CHECK_THROWS([&] {
    const auto scope = failing.scope();
    throw std::runtime_error("the step failed");
  }());
  CHECK_CLOSE(failing.compute()["count"], 0, 0);
  CHECK(clock->times.empty());
}

TEST_CASE("on the CPU a timer reads the steady clock") {
  sl::Timer timer({.device = at::kCPU});
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [&] {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  };
  double inside = 0;
  {
    const auto scope = timer.scope();
    for (const double begin = elapsed(); inside < 1;) inside = elapsed() - begin;
  }
  const double outside = elapsed();
  const auto measured = timer.compute()["mean_ms"].item<double>();
  CHECK((inside <= measured && measured <= outside));
}

TEST_CASE("throughput counts numbers and tensors over the time between updates") {
  on_each_target([](at::Device device) {
    const auto clock = std::make_shared<FakeClock>();
    sl::Throughput throughput({.warmup = 1, .clock = clock});
    const auto step = [&](double milliseconds, const sl::Input& count) {
      clock->now += milliseconds;
      throughput.update(count);
    };
    const Tensor mask = longs({1, 1, 0, 1}).to(device, at::kBool);
    {
      const sl::NoSyncGuard guard({.host_tensors = device.is_cpu()});
      step(900, 1000);  // starts the clock
      step(800, 1000);  // the warm-up
      step(200, 7);
      clock->now += 5000;
      throughput.start();
      CHECK_ERROR(throughput.update(Tensor()), "Throughput: count must be a tensor or a number");
      step(300, mask);
    }
    CHECK(clock->waited_until.empty());
    CHECK(c10::str(throughput.compute()) == "per_second   20\ncount        10\nseconds     0.5\n");
    step(1, -2);
    CHECK_ERROR(throughput.compute(), "Throughput: count must be finite and at least 0");
    throughput.reset();
    CHECK_CLOSE(throughput.compute()["per_second"], kNan, 0);
    CHECK(clock->times.empty());
  });
}

TEST_CASE("a profiler shows nested phases on the host and the device") {
  const auto device = std::make_shared<FakeClock>();
  const auto host = std::make_shared<FakeClock>();
  host->reached = kInfinity;
  sl::Profiler profiler({.warmup = 1, .clock = device, .host_clock = host});
  const auto work = [&](double host_ms, double device_ms) {
    host->now += host_ms;
    device->now += device_ms;
  };
  for (int step = 0; step < 3; ++step) {
    auto load = profiler.scope("load");
    work(step == 0 ? 1000 : 4, 2);
    load.stop();
    const auto forward = profiler.scope("forward");
    work(0.5, 2);
    for (int layer = 0; layer < 2; ++layer) {
      const auto inner = profiler.scope("load");
      work(0.25, 2);
    }
  }
  CHECK(device->waited_until.empty());
  const sl::Profile profile = profiler.compute();
  CHECK(c10::str(profile) ==
        "phase         count  host ms  device ms  share\n"
        "load              2    4.000      2.000  25.0%\n"
        "forward           2    1.000      6.000  75.0%\n"
        "forward/load      5    0.250      2.000  62.5%\n");
  CHECK_CLOSE(profile.results()["forward.share"], 0.75, 0);
  CHECK_ERROR(profiler.scope("a/b").stop(), "name must have a character and no \"/\"");
  profiler.reset();
  CHECK(profiler.compute().phases[0].count == 0);
}

TEST_SUITE_END();
