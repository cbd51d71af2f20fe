// group: batch4
// sizes: bags=16 k=10 words=100 d=40; bags=256 k=40 words=2000 d=128
// fill: word=0..words
// tolerance: 1e-05

/// Adds up the embeddings of the words in each bag.
kernel embedding_bag(bags: size, k: size, words: size, d: size, word: [i32; bags, k], table: [f32; words, d],
                     y: out [f32; bags, d]) {
    for b in 0..bags {
        y[b] = 0.0;
        for t in 0..k { y[b] += table[word[b, t]]; }
    }
}
