// A whole ConvNet in plain arithmetic: convolution, ReLU, max-pooling and a linear layer.
//
//   network = { kernels: [{ weights, bias, vote }], bias }
//
// weights[slot][letter] is a number, and is left out where it is 0. A kernel's vote is its weight
// in the linear layer. An example is [text, label], and the label is 1 for yes and 0 for no.

export const ALPHABET = [..."abcdefghijklmnopqrstuvwxyz "];
export const LEARNING_RATE = 0.5;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const sigmoid = (score) => 1 / (1 + Math.exp(-score));

export function forward(network, text) {
  const width = network.kernels[0].weights.length;
  const letters = [...text].map((letter) => letter.toLowerCase());
  while (letters.length < width) letters.push(" ");

  const kernels = network.kernels.map((kernel) => {
    const windows = letters.slice(width - 1).map((_, start) => {
      return convolve(kernel, letters.slice(start, start + width));
    });
    const best = windows.reduce((a, b) => (b.response > a.response ? b : a)); // max-pooling
    return { windows, best, term: kernel.vote * best.response };
  });
  const score = sum(kernels.map(({ term }) => term)) + network.bias;
  return { letters, kernels, score, yes: score > 1e-9 }; // 0.1 + 0.2 - 0.3 must not count as yes
}

// One-hot input: the letter in a slot is a 1 and all others are 0, so one product a slot is left.
function convolve({ weights, bias }, letters) {
  const inputs = letters.map((letter) => (ALPHABET.includes(letter) ? 1 : 0));
  const products = letters.map((letter, slot) => inputs[slot] * (weights[slot][letter] ?? 0));
  const total = sum(products) + bias;
  return { letters, inputs, products, total, response: Math.max(0, total) }; // ReLU
}

export function countRight(network, examples) {
  return examples.filter(([text, label]) => forward(network, text).yes === Boolean(label)).length;
}

// Binary cross-entropy, averaged over the examples.
export function loss(network, examples) {
  const losses = examples.map(([text, label]) => {
    const { score } = forward(network, text);
    return -Math.log(sigmoid(label ? score : -score));
  });
  return sum(losses) / examples.length;
}

// Backpropagation: how fast the loss grows with each number in the network.
export function gradient(network, examples) {
  const grad = mapNumbers(() => 0, network);
  for (const [text, label] of examples) {
    const { kernels, score } = forward(network, text);
    const gradScore = (sigmoid(score) - label) / examples.length;
    grad.bias += gradScore;
    kernels.forEach(({ best }, k) => {
      if (best.response === 0) return; // nothing flows back through a ReLU that is shut
      const gradTotal = gradScore * network.kernels[k].vote;
      grad.kernels[k].vote += gradScore * best.response;
      grad.kernels[k].bias += gradTotal;
      best.letters.forEach((letter, slot) => {
        const weights = grad.kernels[k].weights[slot];
        weights[letter] = (weights[letter] ?? 0) + gradTotal * best.inputs[slot];
      });
    });
  }
  return grad;
}

// One step of gradient descent.
export function descend(network, examples) {
  const downhill = (number, grad) => number - LEARNING_RATE * grad;
  return mapNumbers(downhill, network, gradient(network, examples));
}

// Where learning starts. Each ReLU is open, and the kernels vote opposite ways to share the work.
export function randomNetwork(like, seed) {
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647; // Lehmer's generator
  const network = mapNumbers(() => (random() - 0.5) / 10, like);
  network.kernels.forEach((kernel, k) => Object.assign(kernel, { bias: 0.5, vote: (-1) ** k }));
  return network;
}

// A new network, with change(number, the same number in `other`) in place of each number.
export function mapNumbers(change, network, other) {
  const kernels = network.kernels.map((kernel, k) => {
    const match = other?.kernels?.[k];
    const weights = kernel.weights.map((own, slot) => {
      const changed = (letter) => change(own[letter] ?? 0, match?.weights?.[slot]?.[letter] ?? 0);
      const pairs = ALPHABET.map((letter) => [letter, changed(letter)]);
      return Object.fromEntries(pairs.filter(([, weight]) => weight !== 0));
    });
    const [bias, vote] = [change(kernel.bias, match?.bias), change(kernel.vote, match?.vote)];
    return { weights, bias, vote };
  });
  return { kernels, bias: change(network.bias, other?.bias) };
}
