#include "wheel/gpu_code/gpu_code.h"

#include "base/error.h"
#include "base/lists.h"
#include "base/text/text.h"
#include "wheel/gpu_code/containers.h"
#include "wheel/gpu_code/shared_library.h"
#include "wheel/limits.h"

#include <array>

namespace rwheel::wheel {
namespace {

bool is_binary_name(std::string_view path) {
    constexpr std::array endings{".so", ".dll", ".pyd", ".kpack", ".hsaco", ".co"};
    return base::contains(path.substr(path.rfind('/') + 1), ".so.") ||
           std::ranges::any_of(endings, [&](const char* it) { return path.ends_with(it); });
}

bool is_library_name(std::string_view text) {
    return text.size() < 64 && std::ranges::all_of(text, [](char it) { return it > ' ' && it < 127 && it != '/'; });
}

/// The whole C strings that are named like `libcublas.so.12` or `cublas64_12.dll`.
void add_mentions(std::string_view constants, std::vector<std::string>& mentions) {
    constexpr std::size_t most_mentions = 256;
    for (const std::string_view mark : {".so.", ".dll"}) {
        for (std::size_t at = constants.find(mark); at < constants.size() && mentions.size() < most_mentions;) {
            const std::size_t start = constants.rfind('\0', at) + 1;
            const std::size_t end = constants.find('\0', at);
            if (const std::string_view text = constants.substr(start, end - start); is_library_name(text)) {
                base::add_once(mentions, std::string(text));
            }
            at = constants.find(mark, end);
        }
    }
}

Binary describe(SharedLibrary library) {
    Binary binary{.imports = std::move(library.imports)};
    std::erase_if(binary.imports, [](const std::string& it) { return !is_library_name(it); });
    const auto section = [&](std::string_view elf_name, std::string_view pe_name) {
        const auto found = std::ranges::find_if(
            library.sections, [&](const auto& it) { return it.name == elf_name || it.name == pe_name; });
        return found == library.sections.end() ? nullptr : &found->content;
    };
    if (const Region* found = section(".nv_fatbin", ".nv_fatb")) {
        binary.kernels = read_fat_binaries(*found);
    }
    if (const Region* found = section(".hip_fatbin", ".hip_fat")) {
        binary.kernels.merge(read_offload_bundles(*found));
    }
    if (const Region* found = library.is_code_object ? section(".note", ".note") : nullptr) {
        return {.kernels = read_code_object_note(*found)};
    }
    // A large library without kernels is not worth the reading.
    if (const Region* found = section(".rodata", ".rdata");
        found != nullptr && found->size() <= (binary.kernels.empty() ? 256 * kib : 64 * mib)) {
        add_mentions(found->head(found->size()), binary.mentions);
    }
    return binary;
}

Binary binary_from(const base::Json& json) {
    Binary binary{json["path"].text(), {}, json["imports"].texts(), json["mentions"].texts()};
    for (const auto& [name, count] : json["kernels"].members()) {
        binary.kernels[name] = static_cast<std::uint32_t>(count.integer());
    }
    return binary;
}

} // namespace

Binary Binary::read(ByteSource& source) try {
    const Region file(source);
    const std::string start = file.head(32);
    if (start.starts_with("KPAK")) {
        return {.kernels = read_kernel_pack(file)};
    }
    if (is_offload_bundle(start)) {
        return {.kernels = read_offload_bundles(file)};
    }
    auto library = SharedLibrary::read(file);
    return library ? describe(std::move(*library)) : Binary();
} catch (const MalformedBinary&) {
    return {};
}

base::Json Binary::to_json() const {
    base::Json counts = base::Json::Object{};
    for (const auto& [name, count] : kernels) {
        counts.set(name, std::int64_t{count});
    }
    return base::Json::Object{{"path", path},
                              {"kernels", std::move(counts)},
                              {"imports", base::Json::array_of(imports)},
                              {"mentions", base::Json::array_of(mentions)}};
}

GpuCode read_gpu_code(const base::Path& root, const std::vector<std::string>& paths) {
    GpuCode code;
    for (const std::string& path : paths) {
        base::try_on_disk([&] {
            if (is_binary_name(path) && base::is_file(root / base::to_path(path))) {
                FileSource source(root / base::to_path(path));
                code.emplace_back(Binary::read(source)).path = path;
            }
        });
    }
    return code;
}

GpuCode gpu_code_of(const StoredWheel& wheel) {
    std::vector<std::string> paths;
    for (const StoredFile& file : wheel.files) {
        if (is_binary_name(file.path)) {
            paths.push_back(file.path);
        }
    }
    if (paths.empty() || wheel.side.empty()) {
        return read_gpu_code(wheel.root, paths);
    }
    const base::Path record = wheel.side / "gpu-code-v1";
    GpuCode code;
    if (const auto known = base::Json::parse(base::read_file_if_present(record).value_or(""))) {
        std::ranges::transform(known->items(), std::back_inserter(code), binary_from);
    }
    if (code.size() != paths.size()) {
        code = read_gpu_code(wheel.root, paths);
        base::try_on_disk([&] {
            base::write_file_atomically(record,
                                        base::Json(base::Json::array_of(code, std::mem_fn(&Binary::to_json))).dump());
        });
    }
    return code;
}

} // namespace rwheel::wheel
