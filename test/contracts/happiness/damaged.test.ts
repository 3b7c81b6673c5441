import { testDamage } from "../damaged.js";

testDamage("happiness");
