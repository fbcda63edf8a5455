#include "wheel/gpu_code/containers.h"

#include "base/text/format.h"
#include "wheel/inflate.h"
#include "wheel/limits.h"

#include <zstd.h>

#include <memory>
#include <set>

namespace rwheel::wheel {
namespace {

using Names = std::set<std::string>;

constexpr std::string_view plain_bundle = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_bundle = "CCOB";
/// A bundle's table takes under 100 bytes a target.
constexpr std::size_t bundle_table_size = 16 * kib;
/// cuBLAS has 3,000 containers, and no compiler knows 100 targets.
constexpr std::size_t most_containers = 50'000;
constexpr std::size_t most_targets = 256;

/// Calls `read` for each container, which adds its targets and returns its size. Linkers put zeros between them.
template <typename Read>
KernelCounts count_containers(Region rest, Read read) {
    KernelCounts counts;
    for (std::size_t steps = 0; rest.size() > 0; ++steps) {
        const std::string next = rest.head(4 * kib);
        const std::size_t padding = std::min(next.find_first_not_of('\0'), next.size());
        Names names;
        rest = rest.from(padding > 0 ? padding : read(rest, names));
        for (const std::string& name : names) {
            ++counts[name];
        }
        if (steps > most_containers || counts.size() > most_targets) {
            throw MalformedBinary();
        }
    }
    return counts;
}

std::uint64_t read_fat_binary(const Region& rest, Names& names) {
    constexpr std::uint64_t magic = 0xba55ed50;
    constexpr std::uint64_t ptx = 1;
    constexpr std::uint64_t machine_code = 2;
    constexpr std::uint64_t for_one_architecture = 1U << 20U;
    constexpr std::uint64_t for_one_family = 1U << 21U;
    constexpr std::size_t entry_size = 48;
    const std::string header = rest.head(16);
    if (number_at(header, 0, 4) != magic || number_at(header, 6, 2) != header.size()) {
        throw MalformedBinary();
    }
    const Region entries = rest.part(header.size(), number_at(header, 8, 8));
    for (Region left = entries; left.size() > 0;) {
        const std::string entry = left.head(entry_size);
        const std::uint64_t kind = number_at(entry, 0, 2);
        const std::uint64_t flags = number_at(entry, 40, 8);
        if (number_at(entry, 4, 4) < entry_size || names.size() > most_targets) {
            throw MalformedBinary();
        }
        if (kind == ptx || kind == machine_code) {
            names.insert(fmt::format("{}_{}{}", kind == ptx ? "compute" : "sm", number_at(entry, 28, 4),
                                     (flags & for_one_architecture) != 0 ? "a"
                                     : (flags & for_one_family) != 0     ? "f"
                                                                         : ""));
        }
        left = left.from(number_at(entry, 4, 4)).from(number_at(entry, 8, 8));
    }
    return header.size() + entries.size();
}

/// "gfx90a" for `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`. The host's entry adds none.
void add_amd_target(std::string_view id, Names& names) {
    if (id.find("amdgcnspirv") != std::string_view::npos) {
        names.emplace("amdgcnspirv");
    } else if (const std::size_t start = id.find("gfx"); start != std::string_view::npos) {
        id = id.substr(start, 32);
        names.emplace(id.substr(0, id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-")));
    }
}

/// Returns where the bundle's last entry ends.
std::uint64_t read_bundle_table(std::string_view table, Names& names) {
    if (!table.starts_with(plain_bundle)) {
        throw MalformedBinary();
    }
    std::size_t at = plain_bundle.size() + 8;
    std::uint64_t end = at;
    for (std::uint64_t left = number_at(table, plain_bundle.size(), 8); left > 0; --left) {
        const std::uint64_t size = number_at(table, at + 8, 8);
        const std::uint64_t length = number_at(table, at + 16, 8);
        if (length > table.size() - at - 24) {
            throw MalformedBinary();
        }
        if (size > 0) {
            add_amd_target(table.substr(at + 24, length), names);
        }
        end = std::max({end, number_at(table, at, 8) + size, at + 24 + length});
        at += 24 + length;
    }
    return end;
}

std::string start_of_zstd(const Region& stream) {
    // Its first block is enough. The window is reserved, but not touched.
    constexpr int largest_window_log = 30;
    const std::string packed = stream.head(ZSTD_BLOCKSIZE_MAX + kib);
    std::string table(bundle_table_size, '\0');
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, largest_window_log);
    ZSTD_inBuffer input{packed.data(), packed.size(), 0};
    ZSTD_outBuffer output{table.data(), table.size(), 0};
    ZSTD_decompressStream(context.get(), &output, &input);
    return table.substr(0, output.pos);
}

std::string start_of_zlib(const Region& stream) {
    std::string packed = stream.from(2).head(bundle_table_size);
    std::string table;
    static_cast<void>(Inflater().inflate(
        [&](std::span<char> buffer) { return std::exchange(packed, {}).copy(buffer.data(), buffer.size()); },
        [&](std::string_view bytes) { table += bytes.substr(0, bundle_table_size - table.size()); }));
    return table;
}

std::uint64_t read_offload_bundle(const Region& rest, Names& names) {
    const std::string header = rest.head(bundle_table_size);
    if (!header.starts_with(compressed_bundle)) {
        return read_bundle_table(header, names);
    }
    // Version 1 does not state its size, and version 3 has wider numbers.
    const std::uint64_t version = number_at(header, 4, 2);
    if (version < 1 || version > 3) {
        throw MalformedBinary();
    }
    const Region bundle = version == 1 ? rest : rest.part(0, number_at(header, 8, version == 2 ? 4 : 8));
    const Region stream = bundle.from(version == 1 ? 20 : version == 2 ? 24 : 32);
    read_bundle_table(number_at(header, 6, 2) == 0 ? start_of_zlib(stream) : start_of_zstd(stream), names);
    return bundle.size();
}

KernelCounts once_each(const Names& names) {
    KernelCounts counts;
    for (const std::string& name : names) {
        counts[name] = 1;
    }
    return counts;
}

} // namespace

KernelCounts read_fat_binaries(Region section) {
    return count_containers(section, read_fat_binary);
}

KernelCounts read_offload_bundles(Region section) {
    return count_containers(section, read_offload_bundle);
}

bool is_offload_bundle(std::string_view start) {
    return start.starts_with(plain_bundle) || start.starts_with(compressed_bundle);
}

KernelCounts read_code_object_note(const Region& section) {
    // The keys are sorted, so the target follows the list of kernels, which may take megabytes.
    const std::string tail = section.from(section.size() - std::min(section.size(), 4 * kib)).head(4 * kib);
    Names names;
    if (const std::size_t at = tail.rfind("amdgcn-amd-amdhsa-"); at != std::string::npos) {
        add_amd_target(tail.substr(at, 64), names);
    }
    return once_each(names);
}

KernelCounts read_kernel_pack(const Region& file) {
    // The table is in MessagePack, where a short list or text starts with a byte that holds its length.
    constexpr std::string_view key = "\252gfx_arches";
    constexpr std::uint64_t short_list = 0x90;
    constexpr std::uint64_t long_list = 0xdc;
    constexpr std::uint64_t short_text = 0xa0;
    const std::string table = file.from(number_at(file.head(16), 8, 8)).head(4 * mib);
    std::size_t at = table.find(key);
    if (at == std::string::npos) {
        throw MalformedBinary();
    }
    at += key.size();
    const std::uint64_t mark = number_at(table, at, 1);
    const std::uint64_t count = mark == long_list ? number_at(table, at + 2, 1) : mark - short_list;
    at += mark == long_list ? 3 : 1;
    Names names;
    for (std::uint64_t i = 0; i < count; ++i) {
        const std::uint64_t length = number_at(table, at, 1) - short_text;
        if (length > 31) {
            throw MalformedBinary();
        }
        add_amd_target(table.substr(at + 1, length), names);
        at += 1 + length;
    }
    return once_each(names);
}

} // namespace rwheel::wheel
