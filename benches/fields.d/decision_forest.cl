// Machine learning: walks each sample down complete binary trees, and adds their leaves.
typedef struct {
    int feature;
    float threshold;
} Split;

kernel void decision_forest(global const float *samples, global const Split *splits, global const float *leaves,
                            global float *scores, int n, int features, int trees, int depth) {
    int id = get_global_id(0);
    if (id >= n) return;
    int leaf_count = 1 << depth;
    float score = 0.0f;
    for (int tree = 0; tree < trees; tree++) {
        int node = 1;
        for (int level = 0; level < depth; level++) {
            Split split = splits[tree * leaf_count + node];
            node = 2 * node + (samples[id * features + split.feature] > split.threshold);
        }
        score += leaves[tree * leaf_count + node - leaf_count];
    }
    scores[id] = 1.0f / (1.0f + exp(-score));
}
