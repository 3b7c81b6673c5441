declare module "hpack.js" {
  export interface Decompressor {
    write(block: Buffer): void;
    /** Throws on a block that is not HPACK. */
    execute(): void;
    read(): { name: string; value: string } | null;
    updateTableSize(bytes: number): void;
  }
  const hpack: { decompressor: { create(options: { table: { maxSize: number } }): Decompressor } };
  export default hpack;
}
