#include "env/swap_plan.h"

#include "base/format.h"
#include "base/text.h"
#include "env/paths.h"

#include <algorithm>
#include <map>

namespace rwheel::env {
namespace {

using base::FileKind;
using base::Path;

/// A path that the change touches, or leads through.
struct Node {
    std::string name;
    std::map<std::string, Node> children;
    /// Named as leaving; a folder is, if anything in it is.
    bool leaves = false;
    /// Who brings it, or something in it.
    const Payload* bringer = nullptr;
    bool arrives_as_file = false;
    /// Part of the environment's own layout.
    bool permanent = false;

    Node& child(std::string_view child_name) {
        Node& node = children[file_key(child_name)];
        node.name = child_name;
        return node;
    }

    template <typename Mark>
    Node& descend(std::string_view path, Mark mark) {
        const auto parts = base::split_once(path, '/');
        Node& next = child(parts ? parts->first : path);
        mark(next);
        return parts ? next.descend(parts->second, mark) : next;
    }
};

/// Whether a folder holds nothing but bytecode, which means nothing once its sources are gone.
bool is_husk(const Path& folder) {
    const bool is_cache = folder.filename() == bytecode_folder;
    return std::ranges::all_of(base::list_directory(folder), [&](const base::DirectoryEntry& entry) {
        return entry.kind == FileKind::Directory ? is_husk(folder / base::to_path(entry.name)) : is_cache;
    });
}

/// Bytecode goes with its source: Python would take it for the next source's if their size and time agree.
void mark_bytecode(Node& node, const Path& folder) {
    const Path cache = folder / bytecode_folder;
    for (const base::DirectoryEntry& entry : base::list_directory(cache)) {
        if (node.children.contains(file_key(source_of_bytecode(entry.name)))) {
            node.descend(fmt::format("{}/{}", bytecode_folder, entry.name), [](Node& each) { each.leaves = true; });
        }
    }
}

class Planner {
public:
    explicit Planner(const Environment& environment) : root_(environment.root()) {}

    /// Plans what is in a folder that exists, and returns whether all that it holds is leaving.
    bool visit_children(Node& node, const std::string& prefix) {
        const Path folder = root_ / base::to_path(prefix);
        const std::vector<base::DirectoryEntry> entries = base::list_directory(folder);
        if (std::ranges::count(entries, bytecode_folder, &base::DirectoryEntry::name) > 0) {
            mark_bytecode(node, folder);
        }
        bool all_leave = true;
        for (const base::DirectoryEntry& entry : entries) {
            const auto is_disposable = [&] {
                return entry.kind == FileKind::Directory && is_husk(folder / base::to_path(entry.name));
            };
            auto touched = node.children.extract(file_key(entry.name));
            const bool leaves = touched && visit(touched.mapped(), prefix, entry);
            all_leave = all_leave && (leaves || (node.leaves && !node.permanent && is_disposable()));
        }
        for (const auto& [key, absent] : node.children) {
            if (absent.bringer != nullptr) {
                swaps_.push_back({.path = prefix + absent.name, .arrives = true});
            }
        }
        return all_leave;
    }

    std::vector<Swap> take_swaps() { return std::move(swaps_); }

private:
    /// Plans a path that exists, and returns whether it leaves.
    bool visit(Node& node, const std::string& prefix, const base::DirectoryEntry& entry) {
        const std::string path = prefix + node.name;
        const bool arrives = node.bringer != nullptr;
        // A link to a folder is the user's arrangement, so it stays, and the change goes on inside it.
        const bool linked_folder = entry.kind == FileKind::Symlink && !node.children.empty() &&
                                   base::is_directory(root_ / base::to_path(path));
        if (entry.kind == FileKind::Directory || linked_folder) {
            const std::size_t planned = swaps_.size();
            const bool all_leave = visit_children(node, path + '/');
            if (!all_leave || !node.leaves || node.permanent || linked_folder) {
                refuse_if(node.arrives_as_file, node, path, "a folder");
                return false;
            }
            swaps_.resize(planned);
        } else if (!node.arrives_as_file && !node.leaves) {
            refuse_if(arrives, node, path, "a file");
            return false;
        }
        swaps_.push_back({path, true, arrives});
        return true;
    }

    void refuse_if(bool clash, const Node& node, const std::string& path, std::string_view present) const {
        if (clash) {
            throw base::bad_input(fmt::format("cannot install {}: {} that is not its own is in the way at `{}`",
                                              node.bringer->owner, present, base::to_text(root_ / base::to_path(path))),
                                  "move that away, or uninstall the package that it belongs to");
        }
    }

    Path root_;
    std::vector<Swap> swaps_;
};

Node tree_of(const FileChange& change, const Environment& environment) {
    Node root{.permanent = true};
    for (const std::string& path : change.removed) {
        root.descend(path, [](Node& node) { node.leaves = true; });
    }
    for (const Payload& payload : change.added) {
        for (const PlacedFile& file : payload.files) {
            root.descend(file.path, [&](Node& node) { node.bringer = &payload; }).arrives_as_file = true;
        }
    }
    const Scheme& scheme = environment.scheme;
    for (const Path& folder : {scheme.purelib, scheme.platlib, scheme.scripts, scheme.data / "include"}) {
        root.descend(environment.relative(folder), [](Node& node) { node.permanent = true; });
    }
    return root;
}

} // namespace

std::vector<Swap> plan_swaps(const FileChange& change, const Environment& environment) {
    Node root = tree_of(change, environment);
    Planner planner(environment);
    planner.visit_children(root, "");
    std::vector<Swap> swaps = planner.take_swaps();
    std::ranges::stable_partition(swaps, [](const Swap& swap) { return swap.path.ends_with(".dist-info"); });
    return swaps;
}

} // namespace rwheel::env
