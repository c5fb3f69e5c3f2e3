// Text: counts where each of some words starts.
kernel void word_search(global const uchar *text, constant uchar *letters, constant int *start, global int *counts,
                        int length, int words) {
    int at = get_global_id(0);
    for (int word = 0; word < words; word++) {
        int size = start[word + 1] - start[word], same = 0;
        if (at + size > length) continue;
        while (same < size && text[at + same] == letters[start[word] + same]) same++;
        if (same == size) atomic_inc(&counts[word]);
    }
}
