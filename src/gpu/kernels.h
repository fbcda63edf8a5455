#pragma once

#include "catalogue/catalogue.h"
#include "wheel/gpu_code/gpu_code.h"

/// What a release's files say of the GPUs that it can use. Having no GPU code says nothing, since kernels may be
/// compiled at run time.
namespace rwheel::gpu {

/// Whether a card of `target` can run what was compiled for `code`.
bool can_run(const catalogue::Catalogue& catalogue, std::string_view target, std::string_view code);

bool is_vendors_library(const catalogue::Catalogue& catalogue, std::string_view path);
/// False for a vendor's library that a release brings along, and for what the catalogue sets aside.
bool is_own_file(const catalogue::Catalogue& catalogue, const catalogue::GpuUse& use, std::string_view path);
/// The binaries and the kernels that count.
wheel::GpuCode own_code(const catalogue::Catalogue& catalogue, const catalogue::GpuUse& use, wheel::GpuCode code);
/// The targets that any of them has code for: NVIDIA's, then its PTX, then AMD's, each from the oldest.
std::vector<std::string> kernels_in(const wheel::GpuCode& code);
/// "sm_80, sm_90a and sm_120 (PTX)".
std::string describe_kernels(const std::vector<std::string>& kernels);

struct KernelFit {
    enum class Kind { Unknown, Served, OtherCards, OtherVendor };

    Kind kind = Kind::Unknown;
    /// If it lacks kernels, reads on from a name and version: "has no kernels for sm_90, only for sm_120".
    std::string text;

    /// It is served if any of `cards` can run any of its kernels. They are all of one vendor.
    static KernelFit of(const catalogue::Catalogue& catalogue, const wheel::GpuCode& own,
                        const std::vector<std::string>& cards);
    [[nodiscard]] bool lacks_kernels() const { return kind >= Kind::OtherCards; }
};

/// Of a release that has a library for each toolkit and loads only torch's, that one.
wheel::GpuCode for_torch(const catalogue::GpuUse& use, const catalogue::Situation& torch, wheel::GpuCode code);

/// Whether the fit of that release is a question of its own. torch answers for the packages that it brings.
bool answers_for_kernels(const catalogue::Catalogue& catalogue, const spec::PackageName& name,
                         const spec::Version& version);

/// Whether its wheel is worth reading: it answers for its kernels, or holds another's.
bool may_hold_kernels(const catalogue::Catalogue& catalogue, const spec::PackageName& name,
                      const spec::Version& version);

/// Tells whether a library of the toolkit, such as `libcublas.so.12`, is to be had.
using LibraryTest = std::function<bool(const std::string& file)>;

/// The libraries of the runtime's toolkit that the release needs and cannot have. Binaries with kernels are taken for
/// alternatives, as there is often one for each toolkit, so those of the one that lacks fewest are given.
std::vector<std::string> missing_libraries(const catalogue::Catalogue& catalogue, const catalogue::GpuUse& use,
                                           const wheel::GpuCode& own, const catalogue::Situation& situation,
                                           const LibraryTest& is_there);

/// "cublas" for `libcublas-1a2b.so.12` and for `lib/cublas64_12.dll`.
std::string_view stem_of_library(std::string_view path);

} // namespace rwheel::gpu
