#include "env/transaction/swap_plan.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/paths.h"

#include <algorithm>
#include <array>
#include <map>

namespace rwheel::env {
namespace {

using base::FileKind;
using base::Path;

/// What the change does to one path.
struct Touch {
    enum class Kind { Leaves, Arrives, Stays };

    /// From the node that holds it.
    std::string_view path;
    Kind kind;
    const Payload* bringer = nullptr;
};

/// A path that the change touches, or leads through. Only folders that exist are opened up, since a new one arrives
/// whole, however much it holds.
struct Node {
    std::string_view name;
    std::vector<Touch> below;
    /// Named as leaving; a folder is, if anything in it is.
    bool leaves = false;
    /// Who brings it, or something in it.
    const Payload* bringer = nullptr;
    bool arrives_as_file = false;
    /// Part of the environment's own layout.
    bool permanent = false;
};

using Children = std::map<std::string, Node>;

/// Returns the child that `touch` leads to. `likely` saves the search, as neighbours share their folders.
Node& hand_down(Touch touch, Children& children, Node* likely = nullptr) {
    const auto parts = base::split_once(touch.path, '/');
    const std::string_view name = parts ? parts->first : touch.path;
    Node& child = likely != nullptr && likely->name == name ? *likely : children[file_key(name)];
    child.name = name;
    child.leaves = child.leaves || touch.kind == Touch::Kind::Leaves;
    child.permanent = child.permanent || touch.kind == Touch::Kind::Stays;
    if (touch.kind == Touch::Kind::Arrives) {
        child.bringer = touch.bringer;
        child.arrives_as_file = child.arrives_as_file || !parts;
    }
    if (parts) {
        touch.path = parts->second;
        child.below.push_back(touch);
    }
    return child;
}

Children children_of(const Node& node) {
    Children children;
    Node* last = nullptr;
    for (const Touch& touch : node.below) {
        last = &hand_down(touch, children, last);
    }
    return children;
}

/// Whether a folder holds nothing but bytecode, which means nothing once its sources are gone.
bool is_husk(const Path& folder) {
    const bool is_cache = folder.filename() == bytecode_folder;
    return std::ranges::all_of(base::list_directory(folder), [&](const base::DirectoryEntry& entry) {
        return entry.kind == FileKind::Directory ? is_husk(folder / base::to_path(entry.name)) : is_cache;
    });
}

/// Bytecode goes with its source: Python would take it for the next source's if their size and time agree.
std::vector<std::string> bytecode_of(const Children& children, const Path& folder) {
    std::vector<std::string> paths;
    for (const base::DirectoryEntry& entry : base::list_directory(folder / bytecode_folder)) {
        if (children.contains(file_key(source_of_bytecode(entry.name)))) {
            paths.push_back(fmt::format("{}/{}", bytecode_folder, entry.name));
        }
    }
    return paths;
}

class Planner {
public:
    explicit Planner(const Environment& environment) : root_(environment.root()) {}

    /// Plans what is in a folder that exists, and returns whether all that it holds is leaving.
    bool visit_children(Node& node, const std::string& prefix) {
        const Path folder = root_ / base::to_path(prefix);
        const std::vector<base::DirectoryEntry> entries = base::list_directory(folder);
        Children children = children_of(node);
        node.below = std::vector<Touch>();
        const bool has_bytecode = std::ranges::count(entries, bytecode_folder, &base::DirectoryEntry::name) > 0;
        const auto bytecode = has_bytecode ? bytecode_of(children, folder) : std::vector<std::string>();
        for (const std::string& path : bytecode) {
            hand_down({path, Touch::Kind::Leaves}, children);
        }
        bool all_leave = true;
        for (const base::DirectoryEntry& entry : entries) {
            const auto is_disposable = [&] {
                return entry.kind == FileKind::Directory && is_husk(folder / base::to_path(entry.name));
            };
            auto touched = children.extract(file_key(entry.name));
            const bool leaves = touched && visit(touched.mapped(), prefix, entry);
            all_leave = all_leave && (leaves || (node.leaves && !node.permanent && is_disposable()));
        }
        for (const auto& [key, absent] : children) {
            if (absent.bringer != nullptr) {
                swaps_.push_back({.path = prefix + std::string(absent.name), .arrives = true});
            }
        }
        return all_leave;
    }

    std::vector<Swap> take_swaps() { return std::move(swaps_); }

private:
    /// Plans a path that exists, and returns whether it leaves.
    bool visit(Node& node, const std::string& prefix, const base::DirectoryEntry& entry) {
        const std::string path = prefix + std::string(node.name);
        const bool arrives = node.bringer != nullptr;
        // A link to a folder is the user's arrangement, so it stays, and the change goes on inside it.
        const bool linked_folder =
            entry.kind == FileKind::Symlink && !node.below.empty() && base::is_directory(root_ / base::to_path(path));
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

} // namespace

std::vector<Swap> plan_swaps(const FileChange& change, const Environment& environment) {
    Node root{.permanent = true};
    for (const std::string& path : change.removed) {
        root.below.push_back({path, Touch::Kind::Leaves});
    }
    for (const Payload& payload : change.added) {
        for (const PlacedFile& file : payload.files) {
            root.below.push_back({file.path, Touch::Kind::Arrives, &payload});
        }
    }
    const Scheme& scheme = environment.scheme;
    const std::array layout{environment.relative(scheme.purelib), environment.relative(scheme.platlib),
                            environment.relative(scheme.scripts), environment.relative(scheme.data / "include")};
    for (const std::string& folder : layout) {
        root.below.push_back({folder, Touch::Kind::Stays});
    }

    Planner planner(environment);
    planner.visit_children(root, "");
    std::vector<Swap> swaps = planner.take_swaps();
    std::ranges::stable_partition(swaps, [](const Swap& swap) { return swap.path.ends_with(".dist-info"); });
    return swaps;
}

} // namespace rwheel::env
