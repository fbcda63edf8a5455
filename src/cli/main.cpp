#include "base/os/interrupt.h"
#include "base/os/startup.h"
#include "base/os/system.h"
#include "cli/run.h"

#include <cstdlib>

int main(int argc, char** argv) {
    rwheel::base::prepare_process();
    rwheel::base::catch_interrupts();
    std::vector<std::string> words = rwheel::base::command_line(argc, argv);
    words.erase(words.begin());
    // Output is unbuffered, and the libraries' exit handlers would only cost time.
    std::_Exit(rwheel::cli::run(std::move(words)));
}
