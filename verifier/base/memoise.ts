/** Remembers up to `limit` results, then starts afresh, so that endless distinct keys cannot fill memory. */
export function memoise<Value extends NonNullable<unknown>>(
  compute: (key: string) => Value,
  limit = 4096,
): (key: string) => Value {
  const known = new Map<string, Value>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined) {
      if (known.size >= limit) known.clear();
      value = compute(key);
      known.set(key, value);
    }
    return value;
  };
}

/** Remembers only the latest result, for work that is asked for several times in a row. */
export function memoiseLatest<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  let latest: { readonly key: Key; readonly value: Value } | undefined;
  return (key) => {
    if (!latest || latest.key !== key) latest = { key, value: compute(key) };
    return latest.value;
  };
}
