#include "model/transfers.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "model/process.hpp"

namespace simulator {
namespace {

struct Transfer {
  Access access;
  Step step;
};

using Transfers = std::vector<Transfer>;

Access whole_pages(Access access) {
  static const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  access.begin -= reinterpret_cast<uintptr_t>(access.begin) % page;
  access.end += -reinterpret_cast<uintptr_t>(access.end) % page;
  return access;
}

void set_protection(const Access& pages, int protection) {
  if (mprotect(const_cast<char*>(pages.begin), pages.end - pages.begin, protection) != 0)
    report_and_abort("the system refused to protect pinned memory");
}

/// Gives pages the protection that the unfinished transfers call for. Downloads come last, since they need more.
void update_protection(const Access& pages) {
  set_protection(pages, PROT_READ | PROT_WRITE);
  for (const bool downloads : {false, true}) {
    for (const Transfer& transfer : the<Transfers>()) {
      Access shared = whole_pages(transfer.access);
      if (shared.writes != downloads || !shared.overlaps(pages)) continue;
      shared.begin = std::max(shared.begin, pages.begin);
      shared.end = std::min(shared.end, pages.end);
      set_protection(shared, downloads ? PROT_NONE : PROT_READ);
    }
  }
}

}  // namespace

void begin_transfer(const Access& access, Step step) {
  auto& transfers = the<Transfers>();
  std::erase_if(transfers, [&](const Transfer& t) { return t.access == access && t.step.stream == step.stream; });
  transfers.push_back({access, step});
  update_protection(whole_pages(access));
}

void finish_transfers(const Progress& done) {
  Accesses finished;
  std::erase_if(the<Transfers>(), [&](const Transfer& transfer) {
    if (done.includes(transfer.step)) finished.push_back(transfer.access);
    return done.includes(transfer.step);
  });
  for (const Access& access : finished) update_protection(whole_pages(access));
}

bool judge_host_access(const Access& access) {
  const Access page = whole_pages(access);
  bool is_protected = false;
  for (const Transfer& transfer : the<Transfers>()) {
    is_protected |= transfer.access.overlaps(page);
    if (!transfer.access.overlaps(access) || !(transfer.access.writes || access.writes)) continue;
    report(transfer.access.writes ? "the host used the target of a download before it knew the download to be done"
                                  : "the host changed the source of an upload before it knew the upload to be done");
    break;
  }
  if (is_protected) set_protection(page, PROT_READ | PROT_WRITE);
  return is_protected;
}

}  // namespace simulator
