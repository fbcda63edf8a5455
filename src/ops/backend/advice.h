#pragma once

#include "ops/backend/search.h"

#include <string>
#include <vector>

namespace rwheel::ops::backend {

/// Tells which backend was chosen and why, what was overruled, and what stood in for what.
void report_choice(const Job& job, const Choice& choice, const Search& search, const Success& success);

/// Tells what the catalogue knows against the packages that are new, or that meet a new torch.
void report_faults(const Job& job, const Success& success);

/// "torchaudio 2.8.0 does not go with torch 2.9.1, which needs torchaudio==2.9.*", if that is so.
std::optional<std::string> mismatch(const gpu::Catalogue& catalogue, const gpu::Situation& situation,
                                    const spec::PackageName& name, const spec::Version& version);

/// The substitutes worth installing that neither the environment nor `resolution` has.
std::vector<const gpu::Substitute*> suggestions(const Job& job, const gpu::Situation& situation,
                                                const resolver::Resolution& resolution);

} // namespace rwheel::ops::backend
