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
