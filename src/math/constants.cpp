// Written by derive_constants.py. Do not edit.
#include "math/constants.h"

namespace cotan::ir::math {

const Constants& f32_constants() {
  static const Constants constants{
      .ln2 = {0x1.62e4300000000p-1, -0x1.05c6100000000p-29},
      .half_pi = {0x1.921fb60000000p+0, -0x1.777a5c0000000p-25, -0x1.ee59da0000000p-50},
      .two_thirds = {0x1.5555560000000p-1, -0x1.5555560000000p-26},
      .erf_saturation = 4,
      // Relative error 2^-28.2
      .exp = {0x1.fffffc0000000p-2, 0x1.5554940000000p-3, 0x1.5558be0000000p-5, 0x1.12385a0000000p-7,
              0x1.6a3d1c0000000p-10},
      // Relative error 2^-30.2
      .log = {0x1.55557a0000000p-1, 0x1.995ed40000000p-2, 0x1.31e0d80000000p-2},
      // Relative error 2^-36.8
      .log_tail = {0x1.999a000000000p-2, 0x1.24527c0000000p-2, 0x1.dfa2040000000p-3},
      // Relative error 2^-27.8
      .sin = {-0x1.5555440000000p-3, 0x1.1106b80000000p-7, -0x1.9914b80000000p-13},
      // Relative error 2^-32.6
      .cos = {-0x1.0000000000000p-1, 0x1.5555480000000p-5, -0x1.6c0af40000000p-10, 0x1.9991160000000p-16},
      // Relative error 2^-28.5
      .atan = {-0x1.55553e0000000p-2, 0x1.9991e40000000p-3, -0x1.2420840000000p-3, 0x1.c08c1a0000000p-4,
               -0x1.5808160000000p-4, 0x1.da24e00000000p-5, -0x1.fd70160000000p-6, 0x1.6411880000000p-7,
               -0x1.d32f6c0000000p-10},
      // Relative error 2^-29.4
      .erf_near = {0x1.06eba80000000p-3, -0x1.81273e0000000p-2, 0x1.ce2ce60000000p-4, -0x1.b7f71a0000000p-6,
                   0x1.53f2240000000p-8, -0x1.a3515e0000000p-11, 0x1.4771fc0000000p-14},
      // Relative error 2^-26.9
      .erf_far = {-0x1.d97fc00000000p+0, -0x1.51c98a0000000p+1, -0x1.afb38a0000000p-1, -0x1.5253b80000000p-5,
                  0x1.38d41a0000000p-7, -0x1.9d92380000000p-10, 0x1.03d3a00000000p-13},
  };
  return constants;
}

const Constants& f64_constants() {
  static const Constants constants{
      .ln2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56},
      .half_pi = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110},
      .two_thirds = {0x1.5555555555555p-1, 0x1.5555555555555p-55},
      .erf_saturation = 6,
      // Relative error 2^-57.9
      .exp = {0x1.000000000000ap-1, 0x1.555555555550cp-3, 0x1.555555555079dp-5, 0x1.111111112474bp-7,
              0x1.6c16c1843a6e4p-10, 0x1.a01a0138140a6p-13, 0x1.a0199a067e093p-16, 0x1.71df0c7f1f38bp-19,
              0x1.28ad66f432367p-22, 0x1.ada0598c1eb13p-26},
      // Relative error 2^-59.5
      .log = {0x1.5555555555592p-1, 0x1.999999997ff05p-2, 0x1.24924941e3269p-2, 0x1.c71c521269973p-3,
              0x1.74663d63653e4p-3, 0x1.39a1db64c215bp-3, 0x1.2f044e011f1dcp-3},
      // Relative error 2^-66.3
      .log_tail = {0x1.9999999999b30p-2, 0x1.2492492457d6fp-2, 0x1.c71c722d646fap-3, 0x1.745ce9e40a5d2p-3,
                   0x1.3b1eebecea9efp-3, 0x1.0f7fec25d1476p-3, 0x1.0e42965f70503p-3},
      // Relative error 2^-57.9
      .sin = {-0x1.5555555555548p-3, 0x1.111111110f730p-7, -0x1.a01a019be9217p-13, 0x1.71de355533353p-19,
              -0x1.ae5e4b95f772ep-26, 0x1.5d8b5f31f572cp-33},
      // Relative error 2^-63.9
      .cos = {-0x1.0000000000000p-1, 0x1.555555555554bp-5, -0x1.6c16c16c15011p-10, 0x1.a01a019c8e7b9p-16,
              -0x1.27e4f7f0f0dc2p-22, 0x1.1ee9db4d4bd4bp-29, -0x1.8fa6385db307ap-37},
      // Relative error 2^-57.6
      .atan = {-0x1.5555555555526p-2, 0x1.99999999955b2p-3,  -0x1.249249237f4fdp-3,  0x1.c71c717fcdc5cp-4,
               -0x1.745d11ae5ac21p-4, 0x1.3b13669927f69p-4,  -0x1.110e51201264bp-4,  0x1.e1bba62772c80p-5,
               -0x1.ae5e71c316eb7p-5, 0x1.82dad4d46d411p-5,  -0x1.59a3f9286b470p-5,  0x1.2c2e52c757384p-5,
               -0x1.e9f9f3b8f45afp-6, 0x1.683cafbb3399fp-6,  -0x1.c78fa6566815bp-7,  0x1.d7b8fbe44c7fbp-8,
               -0x1.7a3977801ad9cp-9, 0x1.b3faa580fe483p-11, -0x1.3f36348a9439fp-13, 0x1.bbed83262ba2ap-17},
      // Relative error 2^-56.0
      .erf_near = {0x1.06eba8214db68p-3, -0x1.812746b03799dp-2, 0x1.ce2f21a03f8b8p-4, -0x1.b82ce311a972cp-6,
                   0x1.565bcceed7944p-8, -0x1.c02daeb658b5cp-11, 0x1.f9a2969bc2745p-14, -0x1.f4c82cdfae97ap-17,
                   0x1.b96b3acdcb4aep-20, -0x1.5b8b89ac09957p-23, 0x1.d3d60889a41ffp-27, -0x1.a2229cbf8adfbp-31},
      // Relative error 2^-56.4
      .erf_far = {-0x1.d97fbf27aa2a1p+0, -0x1.51c9b0006c21ep+1, -0x1.afabc11a2b3bdp-1, -0x1.5477f0991c66fp-5,
                  0x1.48c9d35e39488p-7, -0x1.033f56353939ap-9, 0x1.f1af32acebcf4p-13, 0x1.b94804e119040p-16,
                  -0x1.c888d87887c8ep-16, 0x1.45240de7f2364p-17, -0x1.20cd123599c3ap-19, 0x1.d8d16efbff435p-23,
                  0x1.a7f46e8649739p-25, -0x1.00cc691adecb2p-25, 0x1.02e9dd3991946p-27, -0x1.38699575b07b6p-30,
                  0x1.b492d8915ccf3p-34, -0x1.10eded67c8e82p-38},
  };
  return constants;
}

const SpecialConstants& special_constants() {
  static const SpecialConstants constants{
      .erfc = {0x1.3ba5916e9fd7fp+0,   -0x1.1df1ad154a28fp-3,  0x1.f7f5df66fd6a7p-7,   0x1.16ecefcfa540ep-4,
               -0x1.9ddb23c3e8874p-4,  0x1.7fee004e112c3p-4,   -0x1.0fb06dfe56142p-4,  0x1.3079edf6aa5a8p-5,
               -0x1.096238828c1cbp-6,  0x1.49c6727af5d87p-8,   -0x1.8d4a9c3d62797p-11, -0x1.a1df1e2a70512p-13,
               0x1.3be068698b9ccp-13,  -0x1.9959f4cc5a01cp-16, -0x1.788ca4d342b82p-17, 0x1.7f2d5af276b00p-18,
               0x1.3b713b970cad2p-22,  -0x1.bb2bbabb02ec5p-21, 0x1.40eafd5947706p-24,  0x1.d8b4353ca5555p-24,
               -0x1.353a87be1712dp-26, -0x1.e432644b5660ap-27, 0x1.00cd8e2f991c3p-29,  0x1.5b62d008c2d94p-30},
      .erfinv_near = {0x1.9fa072ed72dbbp+0,   0x1.eedbebdce73e6p-3,   -0x1.780def1d3f290p-8,  -0x1.b6666b152b48ap-11,
                      0x1.9912c04a41220p-13,  -0x1.aab13d1c4e645p-17, -0x1.d539ca07f6b7bp-20, 0x1.e32b0d53cd981p-22,
                      -0x1.96f822c842abdp-26, -0x1.77b3a3f637279p-28, 0x1.315594794133ep-30,  -0x1.146b30158b40cp-35,
                      -0x1.30dce21969f9ap-36, 0x1.7bd2eee3f806dp-39,  0x1.cf3822e6d0b89p-48,  -0x1.dc620fcf740d2p-45,
                      0x1.c5c6b14869867p-48,  0x1.33bb2b81b9d1ep-52,  -0x1.6bb7b0156814dp-53, 0x1.f9a304a0ebcf0p-57,
                      0x1.f247288d5bdfbp-60,  -0x1.0b55e20f1c210p-61, 0x1.60e44f7aa8932p-68,  0x1.05de4096aeb52p-67,
                      -0x1.4bea50e81f1fap-72, -0x1.d10caab572152p-75},
      .erfinv_far = {0x1.e85ecc060fcf0p-1,   -0x1.883e0690ea199p-3,  0x1.0fc35005e20a0p-3,   0x1.25b2d0750118ep-1,
                     0x1.c05fc5ddd6481p-1,   0x1.9cbd895879775p+3,   0x1.b862038bc4742p+4,   -0x1.11c4d799ae93bp+8,
                     -0x1.aa4c7cb2a4d64p+10, 0x1.a0c965f3bb38ap+12,  0x1.c29f43e04f047p+15,  -0x1.d1227ee2b7f40p+17,
                     -0x1.756288b41fdf3p+20, 0x1.33ba6b33e4e5ap+23,  0x1.6040408ba7481p+24,  -0x1.615b4b11e984fp+28,
                     0x1.e0152f0300e8ep+28,  0x1.1fd8e995fee96p+33,  -0x1.8b92bde28ec9bp+35, -0x1.9f7270eeb058cp+36,
                     0x1.eacc1838d344fp+40,  -0x1.63de0e721a704p+41, -0x1.6c599faa751adp+45, 0x1.3ab96e68f29d4p+47,
                     0x1.39250c27b1ff8p+49,  -0x1.871fdd3ecf3b7p+51, -0x1.dac2b1cdb1289p+51, 0x1.7ce556cbb72e0p+54},
      .lgamma = {0x1.b0ee6072093cep-2,   0x1.4a34cc4a60fa6p-2,  -0x1.13e001a55760ap-4,  0x1.51322ac7d848ap-6,
                 -0x1.e404fc218dbaep-8,  0x1.7add6eadb5317p-9,  -0x1.38ac5c2d48207p-10, 0x1.0b36af8779ca0p-11,
                 -0x1.d3fd4b679c1c4p-13, 0x1.a127afee53e7dp-14, -0x1.78de9ab752b81p-15, 0x1.580e0afa55850p-16,
                 -0x1.3cb3be36ad88bp-17, 0x1.258f3057730fap-18, -0x1.1276ebd557fb0p-19, 0x1.012012be3900ap-20,
                 -0x1.ce17528bcf460p-22, 0x1.b40adb09a1e12p-23, -0x1.2009c1a550d0dp-23, 0x1.11fa5e7c86f7bp-24},
      .i0e_far = {0x1.9bd428ad249a5p-2,   0x1.b87969bb93bd2p-9,  0x1.1daa72b5e22b2p-13,  0x1.75e5ee6fabb85p-17,
                  0x1.8e513a7ddffecp-20,  0x1.3f49af1ca6576p-22, 0x1.7d0f0727d6a9dp-24,  0x1.51cb3832a6046p-25,
                  0x1.723509510cd4ap-26,  0x1.03fa571f405c2p-27, -0x1.cfe4f8bebe7e4p-28, -0x1.ceb2c3f3c2085p-27,
                  -0x1.72b4495699537p-28, 0x1.09d8aa3fc68b0p-27, 0x1.fcf3dd682ab36p-28,  -0x1.0c5d8b2e86f47p-28,
                  -0x1.9683a45b51615p-28, 0x1.2159f0c508719p-29, 0x1.ee943d682b9f4p-29,  -0x1.3ab3b1c19a518p-30,
                  -0x1.b5e3e7f99d058p-30, 0x1.1998ba2c8ef47p-31, 0x1.ec7656d43152ap-32,  -0x1.4b4eae130efc2p-33,
                  -0x1.03b4aa8a9e407p-34, 0x1.6e48b56608f90p-36},
      .i1e_far = {0x1.8ebe783a84030p-2,   -0x1.3f796198ee63fp-7,  -0x1.cbc54df1e894cp-13, -0x1.f89c230446f74p-17,
                  -0x1.ec8e107bd7eaap-20, -0x1.7613865ea6e9ap-22, -0x1.ad8d43e5d60bep-24, -0x1.727702ec186d3p-25,
                  -0x1.9191ff33370adp-26, -0x1.21f47a4eb566bp-27, 0x1.ceff3cea7c3a4p-28,  0x1.e413f0678e137p-27,
                  0x1.99d190fe908dap-28,  -0x1.0c96c7afcb02cp-27, -0x1.0e2bb88351649p-27, 0x1.05656ba38c1b6p-28,
                  0x1.aa440cf09ce30p-28,  -0x1.11c9f66d690fcp-29, -0x1.01ef463d9c576p-28, 0x1.268bd450a314cp-30,
                  0x1.c7aed1ee533f7p-30,  -0x1.07d06c81c1d24p-31, -0x1.fff33f3b3e75ap-32, 0x1.37bea5c8dbcccp-33,
                  0x1.0ddc7620a9205p-34,  -0x1.5a29b473f1663p-36},
  };
  return constants;
}

const std::array<uint64_t, 19> kTwoOverPiBits = {
    0x0000a2f9836e4e44, 0x1529fc2757d1f534, 0xddc0db6295993c43, 0x9041fe5163abdebb, 0xc561b7246e3a424d,
    0xd2e006492eea09d1, 0x921cfe1deb1cb129, 0xa73ee88235f52ebb, 0x4484e99c7026b45f, 0x7e413991d6398353,
    0x39f49c845f8bbdf9, 0x283b1ff897ffde05, 0x980fef2f118b5a0a, 0x6d1f6d367ecf27cb, 0x09b74f463f669e5f,
    0xea2d7527bac7ebe5, 0xf17b3d0739f78a52, 0x92ea6bfb5fb11f8d, 0x5d0856033046fc7b};

}  // namespace cotan::ir::math
