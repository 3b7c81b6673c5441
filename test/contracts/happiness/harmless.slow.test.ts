import { testHarmless } from "../harmless.js";

testHarmless("happiness");
