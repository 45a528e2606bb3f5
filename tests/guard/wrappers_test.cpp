#include "guard/relaunch/wrappers.hpp"

#include <gmock/gmock.h>

#include "base/core/text.hpp"
#include "guard/relaunch/rerun.hpp"

namespace jobwarden {
namespace {

Arguments command_of(std::string_view line) { return or_throw(shell_words(line)); }

bool reaches_below(const std::vector<Arguments>& chain) {
  Lineage trainer;
  for (const Arguments& argv : chain)
    trainer.processes.push_back({.argv = argv, .executable = argv.front()});
  return way_to(trainer, chain.front(), {}).has_value();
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

std::string harm_of(const std::string& script, TrainerAbilities abilities = {}) {
  const Arguments wrapper{"bash", "-c", script};
  const Lineage trainer{{{.argv = wrapper, .executable = "bash"}, {.argv = {"python", "t.py"}}}};
  return harm_of_running_again(or_throw(way_to(trainer, wrapper, {})).at(0), abilities);
}

TEST(Wrappers, AScriptThatOnlySetsUpCanRunAgain) {
  EXPECT_EQ(harm_of(R"sh(set -e; module load cuda; . env/bin/activate; export A=1 PORT=$RANDOM
                         echo "$@ at $(date)" > info; if [ -d x ]; then cd x; fi
                         B=2 python t.py "$@" 2>/dev/null | tee -a log; python eval.py > result)sh"),
            "");
  EXPECT_EQ(harm_of(R"sh(ARGS=(--lr 1 -n 30); case $A in gpu*|b) echo a;; *) echo b;; esac
                         [[ -n "$HOME" && "$USER" != x ]] && (( N > 1 )) || command -v python
                         python --version; env | grep CUDA; START=$(date +%s); cd "$(dirname "$0")"
                         python t.py "$@" | sed s/a/b/ >> log; echo ok | tee status)sh"),
            "");
  EXPECT_EQ(harm_of(R"(main() { exec python t.py "$@" >>log 2>&1; }; main "$@")"), "");
}

TEST(Wrappers, AnyOtherScriptCouldDoHarmWhenItRunsAgain) {
  const std::map<std::string, std::string> reasons{
      {R"(rm -rf checkpoints; python t.py "$@")", "'rm' again"},
      {R"(python pretrain.py; python t.py "$@")", "'python' again"},
      {R"(go() { python t.py "$@"; }; rm x; go "$@")", "'rm' again"},
      {R"(for i in 1 2; do python t.py "$@"; done)", "loop"},
      {R"(go() { python t.py "$@"; }; for i in 1 2; do go "$@"; done)", "loop"},
      {R"(python t.py "$@"; python eval.py "$@")", "other programs"},
      {R"(export OUT=runs/$(date +%s); python t.py "$@")", "new name"},
      {R"(python t.py "$@" > log)", "log"},
      {R"(python t.py "$@" | tee log)", "log"},
      {R"(python t.py "$@" | grep . > log)", "log"},
      {R"(: > log; python t.py "$@" >> log)", "log"},
      {R"({ python t.py "$@"; } 2>&1 | tee log)", "log"},
      {R"(OUT=$(python next.py); python t.py "$@")", "'python' again"},
      {R"(A=$(date +%s); B=runs/$A; cd $B; python t.py "$@")", "new name"},
      {R"(exec > log; python t.py "$@")", "log"},
      {R"({ python t.py "$@"; } > log)", "log"}};
  for (const auto& [script, reason] : reasons)
    EXPECT_THAT(harm_of(script), testing::HasSubstr(reason)) << script;
  EXPECT_EQ(harm_of(R"(for i in 1 2; do python t.py "$@"; done; eval.py "$@")", {true, true}), "");
}

TEST(Wrappers, AScriptThatNeverLooksAtItsArgumentsIsKnown) {
  EXPECT_TRUE(ignores_arguments({"bash", "-o", "pipefail", "-ec", "python $HOME/t.py"}, {}));
  EXPECT_FALSE(ignores_arguments({"bash", "-c", "python t.py \"$@\""}, {}));
  EXPECT_FALSE(ignores_arguments({"bash", "-c", "python t.py $1 $2"}, {}));
  EXPECT_FALSE(ignores_arguments({"python", "t.py", "--shell", "bash", "x"}, {}));
}

}  // namespace
}  // namespace jobwarden
