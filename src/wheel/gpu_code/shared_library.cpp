#include "wheel/gpu_code/shared_library.h"

#include "wheel/limits.h"

namespace rwheel::wheel {
namespace {

constexpr std::size_t longest_name = 256;
constexpr std::size_t most_imports = 1024;

std::string up_to_nul(std::string_view bytes) {
    return std::string(bytes.substr(0, bytes.find('\0')));
}

class ElfReader {
public:
    explicit ElfReader(const Region& file)
        : file_(file), header_(file.head(64)),
          table_(file.from(number_at(header_, 40, 8)).head(number_at(header_, 60, 2) * row_size)) {}

    [[nodiscard]] SharedLibrary read() const {
        constexpr std::uint64_t amd_gpu = 224;
        constexpr std::uint64_t dynamic = 6;
        constexpr std::uint64_t without_content = 8;
        SharedLibrary library{.is_code_object = number_at(header_, 18, 2) == amd_gpu};
        const std::string names = table_.empty() ? "" : content_of(number_at(header_, 62, 2)).head(64 * kib);
        for (std::size_t row = 0; row < table_.size() / row_size; ++row) {
            const std::uint64_t type = field(row, 4, 4);
            const std::uint64_t name = field(row, 0, 4);
            if (type != without_content && name < names.size()) {
                library.sections.push_back(
                    {up_to_nul(std::string_view(names).substr(name, longest_name)), content_of(row)});
            }
            if (type == dynamic && library.imports.empty()) {
                library.imports = imports_in(row);
            }
        }
        return library;
    }

private:
    static constexpr std::size_t row_size = 64;

    [[nodiscard]] std::uint64_t field(std::uint64_t row, std::size_t offset, std::size_t width) const {
        return number_at(table_, (row * row_size) + offset, width);
    }
    [[nodiscard]] Region content_of(std::uint64_t row) const {
        return file_.part(field(row, 24, 8), field(row, 32, 8));
    }

    [[nodiscard]] std::vector<std::string> imports_in(std::size_t row) const {
        constexpr std::uint64_t needed = 1;
        const Region strings = content_of(field(row, 40, 4));
        const std::string entries = content_of(row).head(most_imports * 16);
        std::vector<std::string> imports;
        for (std::size_t at = 0; at + 16 <= entries.size(); at += 16) {
            if (number_at(entries, at, 8) == needed) {
                imports.push_back(up_to_nul(strings.from(number_at(entries, at + 8, 8)).head(longest_name)));
            }
        }
        return imports;
    }

    Region file_;
    std::string header_;
    std::string table_;
};

class PeReader {
public:
    PeReader(const Region& file, std::uint64_t start)
        : file_(file), header_(file.from(start).head(264)),
          table_(file.from(start + 24 + number_at(header_, 20, 2)).head(number_at(header_, 6, 2) * row_size)) {}

    [[nodiscard]] bool is_64_bit() const { return header_.starts_with("PE") && number_at(header_, 24, 2) == 0x20b; }

    [[nodiscard]] SharedLibrary read() const {
        SharedLibrary library;
        for (std::size_t at = 0; at + row_size <= table_.size(); at += row_size) {
            library.sections.push_back({up_to_nul(table_.substr(at, 8)), content_at(at)});
        }
        add_imports(144, 20, 12, library.imports);
        // Those that are loaded at their first use.
        add_imports(240, 32, 4, library.imports);
        return library;
    }

private:
    static constexpr std::size_t row_size = 40;

    [[nodiscard]] Region content_at(std::size_t row) const {
        return file_.part(number_at(table_, row + 20, 4),
                          std::min(number_at(table_, row + 8, 4), number_at(table_, row + 16, 4)));
    }

    [[nodiscard]] Region at_address(std::uint64_t address) const {
        for (std::size_t at = 0; at + row_size <= table_.size(); at += row_size) {
            const std::uint64_t start = number_at(table_, at + 12, 4);
            if (address >= start && address - start < number_at(table_, at + 8, 4)) {
                return content_at(at).from(address - start);
            }
        }
        throw MalformedBinary();
    }

    void add_imports(std::size_t directory, std::size_t entry_size, std::size_t name_offset,
                     std::vector<std::string>& imports) const {
        const std::uint64_t address = number_at(header_, directory, 4);
        const std::string entries = address == 0 ? "" : at_address(address).head(most_imports * entry_size);
        for (std::size_t at = 0; at + entry_size <= entries.size(); at += entry_size) {
            const std::uint64_t name = number_at(entries, at + name_offset, 4);
            if (name == 0) {
                break;
            }
            imports.push_back(up_to_nul(at_address(name).head(longest_name)));
        }
    }

    Region file_;
    std::string header_;
    std::string table_;
};

} // namespace

std::optional<SharedLibrary> SharedLibrary::read(const Region& file) {
    const std::string start = file.head(64);
    // The two bytes after the name say 64 bits, and the least significant byte first.
    if (start.starts_with("\177ELF\2\1")) {
        return ElfReader(file).read();
    }
    if (!start.starts_with("MZ")) {
        return std::nullopt;
    }
    const PeReader reader(file, number_at(start, 60, 4));
    return reader.is_64_bit() ? std::optional(reader.read()) : std::nullopt;
}

} // namespace rwheel::wheel
