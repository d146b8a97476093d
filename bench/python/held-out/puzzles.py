"""Queens, a sliding puzzle and word counts: recursion, sets, tuples and strings."""

from collections import deque


def queens(size, row, columns, rising, falling):
    if row == size:
        return 1
    count = 0
    for column in range(size):
        if column not in columns and row + column not in rising and row - column not in falling:
            count += queens(size, row + 1, columns | {column}, rising | {row + column}, falling | {row - column})
    return count


def slides(board):
    gap = board.index(0)
    for move, allowed in ((-3, gap > 2), (3, gap < 6), (-1, gap % 3 > 0), (1, gap % 3 < 2)):
        if allowed:
            tiles = list(board)
            tiles[gap], tiles[gap + move] = tiles[gap + move], 0
            yield tuple(tiles)


def explore(start):
    depths, queue = {start: 0}, deque([start])
    while queue:
        board = queue.popleft()
        for after in slides(board):
            if after not in depths:
                depths[after] = depths[board] + 1
                queue.append(after)
    return depths


def main():
    print(queens(10, 0, set(), set(), set()))
    counts = {}
    for board, depth in explore(tuple(range(9))).items():
        word = "abcdefghi"[board[0]] + "abcdefghi"[board[4]]
        counts[word] = counts.get(word, 0) + depth
    print(len(counts), max(counts.values()))


if __name__ == "__main__":
    main()
