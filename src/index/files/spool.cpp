#include "index/files/spool.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/os/system.h"
#include "wheel/packed.h"

#include <algorithm>

namespace rwheel::index {
namespace {

std::size_t blocks_in(std::uint64_t size) {
    return (size + Spool::block_size - 1) / Spool::block_size;
}

} // namespace

Spool::Spool(const wheel::Cache& cache, std::string_view key, bool will_be_checked,
             const std::function<void()>& on_wait)
    : stem_(cache.bucket(wheel::Bucket::Partial) / base::sha256(key).hex()),
      lock_(base::FileLock::acquire(part(".lock"), base::LockMode::Exclusive, on_wait)) {
    load_state(will_be_checked);
}

Spool::~Spool() {
    try {
        if (received_ != saved_) {
            save_state();
        }
    } catch (const base::Error&) { // NOLINT(bugprone-empty-catch): the last bytes are then fetched again.
    }
}

base::Path Spool::part(std::string_view extension) const {
    return base::Path(stem_) += extension;
}

void Spool::load_state(bool will_be_checked) {
    const auto bytes = base::read_file_if_present(part(".state")).value_or("");
    auto in = wheel::PackedReader::open(bytes);
    if (!in || (in->text() != base::boot_id() && !will_be_checked) || !base::is_file(part(".data"))) {
        return;
    }
    validator_ = in->text();
    size_ = in->number();
    filled_.resize(in->count());
    data_ = base::File::open_to_update(part(".data"));
    const auto length = data_->info().size;
    for (std::size_t block = 0; block < filled_.size(); ++block) {
        const auto claimed = in->number();
        filled_[block] = block * block_size + claimed <= length ? static_cast<std::uint32_t>(claimed) : 0;
        received_ += filled_[block];
    }
    saved_ = received_;
}

void Spool::save_state() {
    if (!size_) {
        return;
    }
    wheel::PackedWriter out;
    out.text(base::boot_id());
    out.text(validator_);
    out.number(*size_);
    out.number(filled_.size());
    for (const auto count : filled_) {
        out.number(count);
    }
    if (!state_) {
        state_ = base::File::open_to_update(part(".state"));
    }
    const auto bytes = std::move(out).finish();
    state_->write_at(0, bytes);
    state_->resize(bytes.size());
    saved_ = received_;
}

void Spool::restart(std::string validator, std::optional<std::uint64_t> size) {
    discard();
    const std::scoped_lock guard(mutex_);
    data_ = base::File::create(part(".data"));
    validator_ = std::move(validator);
    size_ = size;
    filled_.resize(blocks_in(size.value_or(0)));
}

void Spool::end_here() {
    const std::scoped_lock guard(mutex_);
    size_ = size_.value_or(received_);
}

void Spool::write(std::uint64_t offset, std::string_view bytes) {
    data_->write_at(offset, bytes);
    const auto end = offset + bytes.size();
    std::unique_lock lock(mutex_);
    filled_.resize(std::max(filled_.size(), blocks_in(end)));
    for (auto block = offset / block_size; block * block_size < end; ++block) {
        filled_[block] = static_cast<std::uint32_t>(std::min(block_size, end - block * block_size));
    }
    received_ += bytes.size();
    // A kill then costs at most a hundredth of the file, and a small file is never counted at all.
    if (received_ - saved_ >= std::max(block_size / 4, size_.value_or(0) / 128)) {
        save_state();
    }
    lock.unlock();
    arrived_.notify_all();
}

void Spool::fail(std::exception_ptr error) {
    const std::scoped_lock guard(mutex_);
    if (!failure_) {
        failure_ = std::move(error);
    }
    arrived_.notify_all();
}

void Spool::discard(const std::optional<base::Path>& keep_as) {
    const std::scoped_lock guard(mutex_);
    state_.reset();
    data_.reset();
    validator_.clear();
    size_.reset();
    filled_.clear();
    received_ = saved_ = 0;
    failure_ = nullptr;
    base::remove_file(part(".state"));
    if (keep_as) {
        base::move_tree(part(".data"), *keep_as);
    } else {
        base::remove_file(part(".data"));
    }
}

std::string Spool::validator() const {
    const std::scoped_lock guard(mutex_);
    return validator_;
}

std::uint64_t Spool::size() const {
    const std::scoped_lock guard(mutex_);
    return size_.value_or(0);
}

std::uint64_t Spool::received() const {
    const std::scoped_lock guard(mutex_);
    return received_;
}

bool Spool::is_complete() const {
    const std::scoped_lock guard(mutex_);
    return size_ == received_;
}

std::vector<ByteRange> Spool::gaps() const {
    const std::scoped_lock guard(mutex_);
    std::vector<ByteRange> gaps;
    for (std::size_t block = 0; size_ && block < filled_.size(); ++block) {
        const ByteRange gap{block * block_size + filled_[block], std::min(*size_, (block + 1) * block_size)};
        if (gap.begin >= gap.end) {
            continue;
        }
        if (!gaps.empty() && gaps.back().end == gap.begin) {
            gaps.back().end = gap.end;
        } else {
            gaps.push_back(gap);
        }
    }
    return gaps;
}

std::uint64_t Spool::available_from(std::uint64_t offset, std::uint64_t enough) const {
    auto end = offset;
    for (auto block = offset / block_size; block < filled_.size() && end - offset < enough; ++block) {
        end = std::max(end, block * block_size + filled_[block]);
        if (filled_[block] < block_size) {
            break;
        }
    }
    return std::min(end - offset, enough);
}

std::size_t Spool::read(std::uint64_t offset, std::span<char> buffer) {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return failure_ || available_from(offset, 1) > 0; });
    if (failure_) {
        std::rethrow_exception(failure_);
    }
    const auto wanted = available_from(offset, buffer.size());
    lock.unlock();
    if (data_->read_at(offset, buffer.first(wanted)) != wanted) {
        throw base::disk_error("a partial download in the cache was cut short",
                               "let whatever is cleaning the cache finish first, or use another with --cache-dir");
    }
    return wanted;
}

} // namespace rwheel::index
