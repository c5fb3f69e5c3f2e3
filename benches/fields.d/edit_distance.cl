// Genomics: the Levenshtein distance from each read to one query, with a row of the table in private memory.
#define LENGTH 48

kernel void edit_distance(global const uchar *reads, constant uchar *query, global int *distance, int n, int length) {
    int id = get_global_id(0);
    if (id >= n) return;
    global const uchar *read = reads + id * length;
    int row[LENGTH + 1];
    for (int j = 0; j <= length; j++) row[j] = j;
    for (int i = 1; i <= length; i++) {
        uchar base = read[i - 1];
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= length; j++) {
            int replaced = diagonal + (base != query[j - 1]);
            diagonal = row[j];
            row[j] = min(replaced, min(row[j], row[j - 1]) + 1);
        }
    }
    distance[id] = row[length];
}
