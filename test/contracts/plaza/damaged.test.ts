import { testDamage } from "../damaged.js";

testDamage("plaza");
