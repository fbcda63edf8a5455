#include "base/os/startup.h"

#include <malloc.h>
#include <nss.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

namespace rwheel::base {
namespace {

/// The system's look-up plug-ins (mdns, systemd, sssd) were built for another C library, and can crash a static
/// program. These services are built in.
void keep_to_built_in_lookups() {
    __nss_configure_lookup("hosts", "files dns");
    __nss_configure_lookup("passwd", "files");
}

/// Page faults take a sixth of a long resolution. The first megabyte keeps small pages, for the commands that need no
/// more. Few arenas mean that memory does not grow with the number of processors.
void give_heap_huge_pages() {
    constexpr int megabyte = 1 << 20;
    ::mallopt(M_ARENA_MAX, 4);
    ::mallopt(M_MXFAST, 0);
    ::mallopt(M_MMAP_THRESHOLD, 4 * megabyte);
    ::mallopt(M_TOP_PAD, 48 * megabyte);

    char* start = static_cast<char*>(::sbrk(0)) + megabyte;
    start -= reinterpret_cast<std::uintptr_t>(start) % ::getauxval(AT_PAGESZ);
    void* volatile growth = std::malloc(megabyte); // This only makes the heap grow
    std::free(growth);
    if (const auto length = static_cast<char*>(::sbrk(0)) - start; length > 0) {
        ::madvise(start, static_cast<std::size_t>(length), MADV_HUGEPAGE);
    }
}

} // namespace

void prepare_process() {
    if (const bool has_loader = ::getauxval(AT_BASE) != 0; !has_loader) {
        keep_to_built_in_lookups();
    }
    give_heap_huge_pages();
}

void return_freed_memory() {
    ::malloc_trim(0);
}

} // namespace rwheel::base
