#include "model/streams.hpp"

#include <deque>
#include <thread>

#include "model/capture.hpp"
#include "model/crashes.hpp"
#include "model/process.hpp"
#include "model/rehearsal.hpp"
#include "model/transfers.hpp"

namespace simulator {
namespace {

constexpr std::chrono::seconds kPatience{10};

struct Streams {
  std::deque<Stream> all{{0, 0}, {1, 1}};  // starts with each device's default stream
  Progress known_to_host;
};

std::string describe(std::string_view work, const Access& access) {
  return std::string(work) + (access.writes ? " writes" : " reads");
}

/// Reports the first access of another stream that conflicts with the work, and that the work does not follow.
void look_for_race(const Stream& stream, std::string_view name, const Accesses& accesses) {
  for (const Stream& other : the<Streams>().all) {
    if (other.unfinished.empty() || stream.end.includes(other.end.last_of(other.number))) continue;
    for (const auto& [theirs, use] : other.unfinished) {
      if (stream.end.includes(use.step)) continue;
      for (const Access& ours : accesses) {
        if (!ours.overlaps(theirs) || !(ours.writes || theirs.writes)) continue;
        return report("a race between streams: " + describe(name, ours) + " memory that " + describe(use.name, theirs) +
                      " on another stream, and nothing orders them");
      }
    }
  }
}

}  // namespace

cudaStream_t create_stream(int device) {
  auto& all = the<Streams>().all;
  all.push_back({all.size(), device});
  return reinterpret_cast<cudaStream_t>(&all.back());
}

Stream& stream_of(cudaStream_t handle) {
  constexpr uintptr_t kLastSpecialHandle = 2;  // null, cudaStreamLegacy and cudaStreamPerThread
  if (reinterpret_cast<uintptr_t>(handle) <= kLastSpecialHandle) return the<Streams>().all[use_context()];
  return *reinterpret_cast<Stream*>(handle);
}

void submit(cudaStream_t handle, const Work& work) {
  if (is_rehearsing()) return;
  const Lock lock;
  Stream& stream = stream_of(handle);
  if (is_captured(stream)) return record_in_capture(stream, work);
  explain_crashes();

  Accesses accesses = work.run();
  std::erase_if(accesses, [](const Access& a) { return a.begin == a.end || owner_of(a.begin) == kPageable; });
  stream.end.follow(the<Streams>().known_to_host);
  const Step step = stream.end.advance(stream.number);
  if (work.length.count() > 0) stream.end.busy_until = std::max(stream.end.busy_until, Clock::now()) + work.length;
  look_for_race(stream, work.name, accesses);
  for (const Access& access : accesses) {
    stream.unfinished.insert_or_assign(access, LastUse{step, work.name});
    if (owner_of(access.begin) == kPinned) begin_transfer(access, step);
  }
}

Progress end_of_device(int device) {
  Progress end;
  for (const Stream& stream : the<Streams>().all) {
    if (stream.device == device) end.follow(stream.end);
  }
  return end;
}

void learn(const Progress& done) {
  auto& streams = the<Streams>();
  streams.known_to_host.follow(done);
  for (Stream& stream : streams.all)
    std::erase_if(stream.unfinished, [&](const auto& entry) { return done.includes(entry.second.step); });
  finish_transfers(done);
}

void wait_for(const Progress& point) {
  stall_until(point);
  learn(point);
}

void stall_until(const Progress& point) {
  count(&Counts::waits);
  std::this_thread::sleep_until(point.busy_until);
  Clock::time_point& known = the<Streams>().known_to_host.busy_until;
  known = std::max(known, point.busy_until);
}

bool is_reached(const Progress& point) {
  const bool follows_sleep = point.busy_until > the<Streams>().known_to_host.busy_until;
  if (follows_sleep && Clock::now() < point.busy_until + kPatience) return false;
  learn(point);
  return true;
}

}  // namespace simulator
