#pragma once

#include "cli/options/option.h"

/// Every option of every dialect. An option is known by its address.
namespace rwheel::cli::flags {

// clang-format off

// For every command.
inline constexpr Option help{"-h --help", "", "Show this help"};
inline constexpr Option quiet{"-q --quiet", "", "Show only warnings and errors; twice, only errors"};
inline constexpr Option verbose{"-v --verbose", "", "Also show settings, retries, build logs and tracebacks"};
inline constexpr Option json{"--json", "", "Print the result, or the error, as one JSON object"};
inline constexpr Option color{"--color", "WHEN", "auto, always or never", false, "color"};
inline constexpr Option no_color{"--no-color"};
inline constexpr Option no_progress{"--no-progress", "", "Hide progress bars", false, "no-progress", "UV_NO_PROGRESS"};
inline constexpr Option progress_bar{"--progress-bar", "STYLE", "", false, "", "", "progress-bar"};
inline constexpr Option log{"--log --log-file --local-log", "FILE", "Also append all messages to this file"};
inline constexpr Option directory{"--directory", "DIR", "Run as if started in this folder"};
inline constexpr Option project{"--project", "DIR"};
inline constexpr Option config_file{"--config-file", "FILE", "Read this rwheel.toml and no other"};
inline constexpr Option no_config{"--no-config", "", "Read no rwheel.toml, uv.toml or pip.conf"};
inline constexpr Option isolated{"--isolated", "", "Ignore uv's and pip's variables and configuration"};
inline constexpr Option cache_dir{"--cache-dir", "DIR", "Where downloads are kept", false, "cache-dir", "UV_CACHE_DIR", "cache-dir"};
inline constexpr Option no_cache{"-n --no-cache --no-cache-dir", "", "Use a cache that ends with this command", false, "no-cache", "UV_NO_CACHE", "no-cache-dir"};

// Which environment.
inline constexpr Option python{"-p --python", "PYTHON", "An interpreter, an environment's folder, or a version", false, "python", "UV_PYTHON"};
inline constexpr Option system{"--system", "", "Use the first Python on PATH, not a venv", false, "system", "UV_SYSTEM_PYTHON", "", "--no-system"};
inline constexpr Option user{"--user", "", "Use the user's own site-packages", false, "", "", "", "--no-user"};
inline constexpr Option target{"-t --target --path", "DIR", "Use this folder as site-packages"};
inline constexpr Option require_virtualenv{"--require-virtualenv --require-venv", "", "", false, "", "", "require-virtualenv require-venv"};

// The network.
inline constexpr Option offline{"--offline", "", "Use only the cache and local files", false, "offline", "UV_OFFLINE"};
inline constexpr Option refresh{"--refresh", "", "Ask again about everything cached", false, "", "", "", "--no-refresh"};
inline constexpr Option refresh_package{"--refresh-package", "NAME", "", true};
inline constexpr Option mirror{"--mirror", "FROM=TO", "Request URLs that start with FROM from TO", true, "mirrors"};
inline constexpr Option proxy{"--proxy", "URL", "Send requests through this proxy", false, "proxy", "", "proxy"};
inline constexpr Option cert{"--cert", "FILE", "Trust these certificates, not the system's", false, "cert", "", "cert"};
inline constexpr Option client_cert{"--client-cert", "FILE", "Show this certificate and key (PEM)", false, "client-cert", "SSL_CLIENT_CERT", "client-cert"};
inline constexpr Option trusted_host{"--trusted-host --allow-insecure-host", "HOST", "Do not check this host's certificate", true, "trusted-hosts", "UV_INSECURE_HOST", "trusted-host"};
inline constexpr Option timeout{"--timeout --default-timeout", "SECONDS", "How long a connection may stay silent [30]", false, "timeout", "UV_HTTP_TIMEOUT UV_REQUEST_TIMEOUT", "timeout default-timeout"};
inline constexpr Option retries{"--retries", "COUNT", "Further tries of a failed request [4]", false, "retries", "UV_HTTP_RETRIES", "retries"};
inline constexpr Option skip_filename_check{"--skip-wheel-filename-check", "", "", false, "skip-wheel-filename-check", "UV_SKIP_WHEEL_FILENAME_CHECK"};
inline constexpr Option keyring_provider{"--keyring-provider", "KIND"};

// Indexes.
inline constexpr Option index_url{"-i --index-url --default-index --pypi-url", "URL", "The index to use in place of PyPI", false, "index-url", "UV_DEFAULT_INDEX UV_INDEX_URL", "index-url"};
inline constexpr Option index{"--index", "URL", "", true, "", "UV_INDEX"};
inline constexpr Option extra_index_url{"--extra-index-url", "URL", "An index to ask before the main one", true, "extra-index-urls", "UV_EXTRA_INDEX_URL", "extra-index-url"};
inline constexpr Option find_links{"-f --find-links", "URL|DIR", "A page or folder of wheels", true, "find-links", "UV_FIND_LINKS", "find-links"};
inline constexpr Option no_index{"--no-index", "", "Use only --find-links and URLs", false, "no-index", "", "no-index"};
inline constexpr Option index_strategy{"--index-strategy", "KIND", "first-index, unsafe-first-match or unsafe-best-match", false, "index-strategy", "UV_INDEX_STRATEGY"};
inline constexpr Option pre{"--pre", "", "Allow pre-releases", false, "pre", "", "pre"};
inline constexpr Option prerelease{"--prerelease", "WHEN", "", false, "", "UV_PRERELEASE"};
inline constexpr Option exclude_newer{"--exclude-newer --uploaded-prior-to", "DATE", "Ignore files uploaded after this date or time", false, "exclude-newer", "UV_EXCLUDE_NEWER", "uploaded-prior-to"};

// The GPU.
inline constexpr Option gpu{"--gpu", "SPEC", "auto, cpu, xpu, targets (gfx1100, sm_61) or a PyTorch index (cu126)", false, "gpu"};
inline constexpr Option torch_backend{"--torch-backend", "SPEC", "", false, "", "UV_TORCH_BACKEND"};
inline constexpr Option channel{"--channel", "NAME", "stable or nightly [stable, unless only nightly serves the card]", false, "channel"};
inline constexpr Option retarget{"--retarget", "", "Replace a torch pin that cannot serve this machine", false, "retarget", "", "", "--no-retarget"};
inline constexpr Option nvidia_driver{"--nvidia-driver", "VERSION", "Assume this NVIDIA driver", false, "nvidia-driver"};
inline constexpr Option catalog{"--catalog --catalogue", "FILE|URL", "Use this catalogue of GPUs and indexes", false, "catalog"};

// What is wanted.
inline constexpr Option requirement{"-r --requirement --requirements", "FILE", "A requirements file, pylock.toml or pyproject.toml; - is stdin", true};
inline constexpr Option editable{"-e --editable", "DIR|URL", "A project to install so that edits take effect", true};
inline constexpr Option extra{"--extra", "NAME", "An extra of the pyproject.toml", true};
inline constexpr Option all_extras{"--all-extras", "", "Every extra of the pyproject.toml"};
inline constexpr Option group{"--group", "[FILE:]NAME", "A dependency group of pyproject.toml", true};
inline constexpr Option constraint{"-c --constraint --constraints", "FILE", "Limits on versions, which install nothing", true, "constraints", "UV_CONSTRAINT", "constraint"};
inline constexpr Option override_file{"--override --overrides", "FILE", "Requirements that replace those of packages", true, "overrides", "UV_OVERRIDE"};
inline constexpr Option exclude_file{"--excludes", "FILE", "", true, "", "UV_EXCLUDE"};
inline constexpr Option no_sources{"--no-sources", "", "Ignore the [tool.uv.sources] of projects", false, "", "UV_NO_SOURCES"};
inline constexpr Option no_editable{"--no-editable"};
inline constexpr Option no_deps{"--no-deps --no-dependencies", "", "Leave out dependencies", false, "", "", "", "--deps"};
inline constexpr Option require_hashes{"--require-hashes", "", "Refuse requirements without a --hash", false, "require-hashes", "UV_REQUIRE_HASHES", "require-hashes", "--no-require-hashes"};
inline constexpr Option upgrade{"-U --upgrade", "", "Upgrade what is named, and dependencies only if needed", false, "", "", "", "--no-upgrade"};
inline constexpr Option upgrade_package{"-P --upgrade-package", "NAME", "Upgrade this package too", true};
inline constexpr Option upgrade_strategy{"--upgrade-strategy", "KIND", "only-if-needed, or eager to upgrade dependencies too"};
inline constexpr Option resolution{"--resolution", "KIND", "", false, "", "UV_RESOLUTION"};
inline constexpr Option python_version{"--python-version", "VERSION", "Choose packages for this Python"};
inline constexpr Option python_platform{"--python-platform --platform", "NAME", "Choose packages for this system (windows, x86_64-manylinux_2_28)"};

// Source builds.
inline constexpr Option no_binary{"--no-binary", "NAMES", "Build these from source (:all: for every package)", true, "no-binary", "", "no-binary"};
inline constexpr Option only_binary{"--only-binary", "NAMES", "Never build these from source (:all: for every package)", true, "only-binary", "", "only-binary"};
inline constexpr Option no_build{"--no-build"};
inline constexpr Option prefer_binary{"--prefer-binary", "", "Take an older wheel over a newer source release", false, "prefer-binary", "", "prefer-binary"};
inline constexpr Option no_build_isolation{"--no-build-isolation", "", "Build with the environment's own packages", false, "no-build-isolation", "UV_NO_BUILD_ISOLATION", "no-build-isolation", "--build-isolation"};
inline constexpr Option build_constraint{"-b --build-constraint --build-constraints", "FILE", "Limits on the versions of build tools", true, "build-constraints", "UV_BUILD_CONSTRAINT", "build-constraint"};
inline constexpr Option src{"--src --source --source-dir --source-directory", "DIR", "Where editables from git are checked out [src, in the venv]"};
inline constexpr Option config_settings{"-C --config-settings --config-setting", "KEY=VALUE", "A setting for build backends", true};

// Changing an environment.
inline constexpr Option dry_run{"--dry-run", "", "Show what would change, and change nothing"};
inline constexpr Option verify{"--verify", "MODE", "full, imports (no GPU check), warn (never roll back) or off [full]", false, "verify"};
inline constexpr Option verify_timeout{"--verify-timeout", "SECONDS", "How long an import may stall [60]", false, "verify-timeout"};
inline constexpr Option link_mode{"--link-mode", "MODE", "clone, copy, or hardlink to share files between environments [clone]", false, "link-mode", "UV_LINK_MODE"};
inline constexpr Option compile_bytecode{"--compile-bytecode --compile", "", "Compile every module after installing", false, "compile-bytecode", "UV_COMPILE_BYTECODE", "", "--no-compile --no-compile-bytecode"};
inline constexpr Option break_system_packages{"--break-system-packages", "", "Change a Python that the system manages", false, "break-system-packages", "UV_BREAK_SYSTEM_PACKAGES", "break-system-packages", "--no-break-system-packages"};
inline constexpr Option reinstall{"--reinstall --force-reinstall --force -I --ignore-installed", "", "Reinstall what is already there", false, "", "", "", "--no-reinstall"};
inline constexpr Option reinstall_package{"--reinstall-package", "NAME", "Reinstall this package", true};
inline constexpr Option exact{"--exact", "", "Also remove what is not asked for", false, "", "", "", "--inexact --no-exact"};
inline constexpr Option allow_empty{"--allow-empty-requirements", "", "Let an empty file remove everything", false, "", "", "", "--no-allow-empty-requirements"};

// Looking at an environment.
inline constexpr Option list_format{"--format", "FORMAT", "columns, freeze or json"};
inline constexpr Option only_editable{"-e --editable", "", "Only editable projects"};
inline constexpr Option exclude_editable{"--exclude-editable", "", "Leave out editable projects", false, "", "", "", "--include-editable"};
inline constexpr Option exclude{"--exclude", "NAME", "Leave out this package", true};
inline constexpr Option local{"-l --local", "", "Leave out the system's packages that a venv sees"};
inline constexpr Option not_required{"--not-required", "", "Only packages that no other needs"};
inline constexpr Option outdated{"-o --outdated", "", "Only packages with a newer release"};
inline constexpr Option all{"--all"};
inline constexpr Option files{"-f --files", "", "List each package's files"};
inline constexpr Option depth{"-d --depth", "LEVELS", "Show no more levels than this"};
inline constexpr Option prune_package{"--prune", "NAME", "Leave out this package and what only it needs", true};
inline constexpr Option package{"--package", "NAME", "Start from this package", true};
inline constexpr Option invert{"--invert --reverse", "", "Show who needs each package"};
inline constexpr Option no_dedupe{"--no-dedupe", "", "Repeat branches that were shown before"};
inline constexpr Option show_specifiers{"--show-version-specifiers", "", "Show the versions that each package allows"};

// Locks and downloads.
inline constexpr Option output_file{"-o --output-file --output", "FILE", "Write here; - is stdout"};
inline constexpr Option lock_format{"--format", "FORMAT", "requirements.txt or pylock.toml [by the file's name]"};
inline constexpr Option generate_hashes{"--generate-hashes", "", "Give each file's hash", false, "", "", "", "--no-generate-hashes"};
inline constexpr Option no_annotate{"--no-annotate", "", "Leave out who needs each package", false, "", "", "", "--annotate"};
inline constexpr Option no_header{"--no-header", "", "Leave out the comment with this command", false, "", "", "", "--header"};
inline constexpr Option no_strip_extras{"--no-strip-extras", "", "Keep extras in the pins", false, "", "", "", "--strip-extras"};
inline constexpr Option no_emit_package{"--no-emit-package --unsafe-package", "NAME", "Leave this package out of the result", true};
inline constexpr Option emit_index_url{"--emit-index-url", "", "Write the index options too", false, "", "", "", "--no-emit-index-url"};
inline constexpr Option emit_find_links{"--emit-find-links", "", "Write the --find-links options too", false, "", "", "", "--no-emit-find-links"};
inline constexpr Option emit_index_annotation{"--emit-index-annotation", "", "Say which index each package is from"};
inline constexpr Option destination{"-d --dest --destination-dir --destination-directory", "DIR", "The folder to fill [.]"};
inline constexpr Option wheel_dir{"-w --wheel-dir", "DIR", "The folder to fill [.]"};

// For one command each.
inline constexpr Option seed{"--seed", "", "Install pip too", false, "", "UV_VENV_SEED"};
inline constexpr Option clear{"-c --clear", "", "First remove an existing venv's packages and scripts", false, "", "UV_VENV_CLEAR", "", "--no-clear"};
inline constexpr Option allow_existing{"--allow-existing", "", "Keep what is in the folder"};
inline constexpr Option prompt{"--prompt", "TEXT", "The name that the shell's prompt shows"};
inline constexpr Option system_site_packages{"--system-site-packages", "", "Let it see the system's packages"};
inline constexpr Option relocatable{"--relocatable", "", "Let its folder be moved", false, "", "UV_VENV_RELOCATABLE"};
inline constexpr Option fix{"--fix", "", "Repair what was found, in one transaction"};
inline constexpr Option prune_history{"--prune", "", "Free the space that is kept for undo"};
inline constexpr Option uv{"--uv", "PATH", "A launcher's uv file, to stand in for that"};

// pip's and uv's, accepted because they cannot change the result.
inline constexpr Option harmless_switches{"--disable-pip-version-check --no-input --no-python-version-warning --debug --native-tls --no-native-tls --system-certs --no-system-certs --preview --no-preview --managed-python --no-managed-python --no-python-downloads --allow-python-downloads"};
inline constexpr Option harmless_values{"--exists-action --python-preference --use-feature --preview-features --resume-retries", "VALUE", "", true};
inline constexpr Option harmless_install_switches{"--no-warn-script-location --no-warn-conflicts --use-pep517 --no-clean --strict --no-strict --verify-hashes --no-verify-hashes --no-project --no-workspace"};
inline constexpr Option harmless_install_values{"--root-user-action --fork-strategy --annotation-style", "VALUE", "", true};
inline constexpr Option yes{"-y --yes"};

// clang-format on

} // namespace rwheel::cli::flags
