#include "relaunch/wrappers.hpp"

#include <gtest/gtest.h>

#include "core/text.hpp"

namespace jobwarden {
namespace {

Arguments command_of(std::string_view line) { return or_throw(shell_words(line)); }

bool reaches_below(const std::vector<Arguments>& chain) {
  Lineage trainer;
  for (const Arguments& argv : chain)
    trainer.processes.push_back({.argv = argv, .executable = argv.front()});
  return !dropper_of_arguments(chain.front(), trainer, {});
}

/// Whether a script that was given "a b" passes arguments on to the process.
bool script_reaches(const std::string& script, std::string_view process = "python t.py a b") {
  return reaches_below({{"bash", "-c", script, "bash", "a", "b"}, command_of(process)});
}

TEST(Wrappers, AScriptReachesItsTrainerThroughAllOfItsArguments) {
  for (const char* script : {
           R"(python t.py "$@")",
           R"(python t.py $@ >log 2>&1)",
           R"(python t.py $*)",
           R"sh(cd "$(dirname "$0")"; . env; A=1 nohup $PYTHON "$HERE/t.py" "${@}" | tee log)sh",
           "# Don't drop them.\necho python t.py \"$1\"\nif true; then python \\\n t.py \"$@\"; fi",
           "cat <<END\nIt's python t.py a b\nEND\npython t.py \"$@\"",
           R"(name=$1; shift; python t.py "$name" "$@")",
           R"(python t.py "$1" "${@:2}")",
           R"(function go { python t.py "$@"; }; go "$@")",
           R"(python prepare.py; for i in 1 2; do python t.py "$@"; done)",
       }) {
    EXPECT_TRUE(script_reaches(script)) << script;
  }
  EXPECT_TRUE(script_reaches(R"(./t.py "$@")", "/usr/bin/python3 -u ./t.py a b"));
}

TEST(Wrappers, NothingElseIsProof) {
  for (const char* script : {
           R"(python t.py a b)",
           R"(python t.py "$1" "$2")",
           R"(python t.py a b # "$@")",
           R"(python t.py a b '$@')",
           R"(python prepare.py "$@"; python t.py $A)",
           R"(python t.py "$@"; python t.py a b)",
           R"(go() { python t.py "$@"; }; go a b)",
           R"(set -- a b; python t.py "$@")",
           R"(while [ $# -gt 0 ]; do shift; done; python t.py a b "$@")",
           R"(eval "$COMMAND"; upload "$@")",
       }) {
    EXPECT_FALSE(script_reaches(script)) << script;
  }
}

TEST(Wrappers, LaunchersAndAProgramsOwnProcessesPassThemOn) {
  const auto reaches = [](std::string_view parent, std::string_view child) {
    return reaches_below({command_of(parent), command_of(child)});
  };
  EXPECT_TRUE(reaches("python /bin/torchrun --standalone t.py a", "/env/python -u t.py a"));
  EXPECT_TRUE(reaches("python /bin/deepspeed t.py a", "python -u t.py --local_rank=0 a"));
  EXPECT_TRUE(reaches("mpirun -n 2 ./train", "./train"));
  EXPECT_TRUE(reaches("python t.py a", "python -c 'from multiprocessing.spawn import x'"));
  EXPECT_TRUE(reaches("python t.py a", "/env/python /home/t.py a hydra.job.name=1"));
  EXPECT_FALSE(reaches("python t.py a", "python t.py --child"));
  EXPECT_FALSE(reaches("python sweep.py python t.py", "python t.py"));
  EXPECT_FALSE(reaches("sh -c 'python /home/t.py'", "python /home/t.py"));
  EXPECT_FALSE(reaches("mpirun sh -c 'exec ./train'", "./train"));
}

TEST(Wrappers, AScriptThatNeverLooksAtItsArgumentsIsKnown) {
  EXPECT_TRUE(ignores_arguments({"bash", "-o", "pipefail", "-ec", "python $HOME/t.py"}, {}));
  EXPECT_FALSE(ignores_arguments({"bash", "-c", "python t.py \"$@\""}, {}));
  EXPECT_FALSE(ignores_arguments({"bash", "-c", "python t.py $1 $2"}, {}));
  EXPECT_FALSE(ignores_arguments({"python", "t.py", "--shell", "bash", "x"}, {}));
}

}  // namespace
}  // namespace jobwarden
