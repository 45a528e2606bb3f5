// Fits a parabola to noisy points, and ends with the same weights however often it is paused.
//
//   jobwarden run -- ./train [--steps N] [--resume-from-checkpoint auto|PATH]

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <jobwarden/checkpoint.hpp>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr int kBatchSize = 10'000;
constexpr double kLearningRate = 0.01;

struct Model {
  std::uint64_t step = 0;
  std::array<double, 3> weights{};

  /// The batch depends on the step alone, so no random state needs saving.
  /// Returns the loss.
  double train_step() {
    double loss = 0;
    std::mt19937_64 random(step++);
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (int point = 0; point < kBatchSize; ++point) {
      const double x = uniform(random);
      const double measured = 1 - 2 * x + 3 * x * x + uniform(random) / 10;
      const double error = weights[0] + weights[1] * x + weights[2] * x * x - measured;
      loss += error * error / kBatchSize;
      double slope = error * kLearningRate / kBatchSize;
      for (double& weight : weights) {
        weight -= slope;
        slope *= x;
      }
    }
    return loss;
  }

  void print_weights(std::ostream& out) const {
    out << std::setprecision(std::numeric_limits<double>::max_digits10);
    for (const double weight : weights) out << ' ' << weight;
    out << '\n' << std::flush;
  }

  void save(const std::filesystem::path& folder) const {
    std::ofstream file(folder / "model.txt");
    print_weights(file << step);
    if (!file.flush()) throw std::runtime_error("cannot write to " + folder.string());
    std::cout << "saved at step " << step << '\n' << std::flush;
  }

  void load(const std::filesystem::path& folder) {
    std::ifstream file(folder / "model.txt");
    file >> step >> weights[0] >> weights[1] >> weights[2];
    if (!file) throw std::runtime_error("cannot read " + folder.string());
    std::cout << "resumed at step " << step << '\n' << std::flush;
  }
};

void train(std::uint64_t steps, const std::string& resume) {
  Model model;
  jobwarden::Checkpointer checkpoints([&](const auto& folder) { model.save(folder); });
  if (const auto folder = checkpoints.resolve(resume)) model.load(*folder);
  std::cout << "training up to step " << steps << '\n' << std::flush;
  while (model.step < steps) {
    const double loss = model.train_step();
    checkpoints.step_done(model.step, loss);
  }
  checkpoints.close();
  model.print_weights(std::cout << "weights");
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  std::uint64_t steps = 20'000;
  std::string resume;
  for (std::size_t at = 0; at < words.size(); at += 2) {
    const bool has_value = at + 1 < words.size();
    if (has_value && words[at] == "--steps") {
      steps = std::stoull(words[at + 1]);
    } else if (has_value && words[at] == "--resume-from-checkpoint") {
      resume = words[at + 1];
    } else {
      throw std::invalid_argument("options are --steps N and --resume-from-checkpoint auto|PATH");
    }
  }
  train(steps, resume);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "train: " << error.what() << '\n';
  return 1;
}
