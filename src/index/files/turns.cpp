#include "index/files/turns.h"

#include "base/text/text.h"
#include "index/files/download.h"

namespace rwheel::index {

Urgency Urgency::of(std::string_view filename, std::uint64_t size) {
    return {!base::contains(filename, "-none-") || filename.ends_with("-any.whl"), size};
}

Turns::Turn::Turn(Turns& turns, Urgency urgency) : turns_(urgency.size > Download::large_size ? &turns : nullptr) {
    if (turns_ == nullptr) {
        return;
    }
    std::unique_lock lock(turns.mutex_);
    const auto place = turns.waiting_.insert(urgency);
    turns.changed_.wait(lock, [&] { return turns.free_ > 0 && urgency == *turns.waiting_.rbegin(); });
    turns.waiting_.erase(place);
    --turns.free_;
    turns.changed_.notify_all();
}

Turns::Turn::~Turn() {
    if (turns_ != nullptr) {
        const std::scoped_lock guard(turns_->mutex_);
        ++turns_->free_;
        turns_->changed_.notify_all();
    }
}

} // namespace rwheel::index
